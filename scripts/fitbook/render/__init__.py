"""From tables and series to a report. Nothing here computes a statistic."""
