"""The embedding model and the cross-encoder: finding their files, and running them."""
