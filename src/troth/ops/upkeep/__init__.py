"""Keeping approved memories healthy, by proposals alone."""
