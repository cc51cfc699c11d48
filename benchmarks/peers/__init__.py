"""Troth beside other memory systems. docs/benchmarks.md describes the method."""
