"""Memory for AI agents that a person can trust."""
