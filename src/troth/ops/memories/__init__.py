"""Stating, changing, reading and explaining memories."""
