"""Everything computed from a Fit: the tidy tables and the series to plot."""
