"""Run the installed program on cases with known answers, and keep a record of how it did."""
