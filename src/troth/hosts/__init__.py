"""Agent hosts: the hook that they run, and connecting them."""
