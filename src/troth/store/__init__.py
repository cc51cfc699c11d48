"""The journal, the tables derived from it, and the databases that hold both."""
