"""From a file's bytes to typed columns, filtered and split into groups."""
