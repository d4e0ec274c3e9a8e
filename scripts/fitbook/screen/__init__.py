"""Outlier rules, and the refit without the flagged rows."""
