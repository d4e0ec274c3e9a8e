"""Numbers, names and formulas as a reader sees them."""
