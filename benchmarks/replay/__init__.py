"""Replays real projects' sessions through the hooks of Troth and of deja-vu."""
