"""Agent hosts: the hook that they run, and connecting them. Hooks import this, so it is empty."""
