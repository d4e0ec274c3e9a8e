"""R's notation for formulas, filters, weights and rules. Nothing here reaches eval."""
