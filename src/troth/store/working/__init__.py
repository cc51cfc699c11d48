"""Queries of working state, which is private, changes in place and is not in the journal."""
