"""What an operation is and runs in: the caller, the transaction, the home and the project."""
