"""What a user can do in the store, one package a topic."""
