"""Estimates and tests from a fit. Whether to believe them is for diagnose to say."""
