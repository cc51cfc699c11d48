"""What an application does for one of its users."""
