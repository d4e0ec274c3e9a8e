"""The index and the tables of all datasets together."""
