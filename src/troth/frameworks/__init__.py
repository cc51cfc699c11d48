"""Thin adapters from agent frameworks to `for_user`. Each module imports its own framework."""
