"""The inbox, and deciding what is in it."""
