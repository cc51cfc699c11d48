"""How much of what people said in real projects reaches the inbox, and how much junk does."""
