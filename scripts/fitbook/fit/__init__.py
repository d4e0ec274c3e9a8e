"""The model families. Each turns a sample of rows into a Fit."""
