"""Reading what a person's own sessions said and did. None of it is reviewed."""
