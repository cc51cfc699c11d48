"""Commands that read sessions and learn from them."""
