"""Session search and ingest on real projects' histories, beside BM25 and deja-vu."""
