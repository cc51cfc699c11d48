"""One module a transcript format. `formats.py` chooses among them."""
