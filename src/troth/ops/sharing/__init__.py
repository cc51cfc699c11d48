"""Sharing memory through a repository, and between one person's machines."""
