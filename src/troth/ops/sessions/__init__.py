"""Storing sessions and notes, and learning from them."""
