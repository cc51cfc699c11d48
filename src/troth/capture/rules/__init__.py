"""Extraction with no language model: what will still matter in a person's messages."""
