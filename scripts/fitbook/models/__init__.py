"""What families are made of: samples, design matrices, curves, distributions, links, and the Fit that each gives."""
