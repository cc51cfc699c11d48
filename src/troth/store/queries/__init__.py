"""Every query, by name, one module a topic."""
