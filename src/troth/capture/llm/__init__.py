"""Asking a language model, and checking what it says against the source."""
