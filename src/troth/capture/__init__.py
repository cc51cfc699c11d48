"""From transcripts to statements: readers, redaction and extractors."""
