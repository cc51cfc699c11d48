"""Keys, logins and workareas."""
