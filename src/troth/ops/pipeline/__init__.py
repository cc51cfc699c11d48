"""From sessions to a memory folder, with a language model or with rules."""
