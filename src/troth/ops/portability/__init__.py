"""Moving a store or its memories: backup, export and import."""
