"""Work on the user's own files. It calls operations, so it runs against a server too."""
