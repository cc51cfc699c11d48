"""Commands that decide proposals."""
