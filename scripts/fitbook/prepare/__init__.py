"""From a file's typed columns to the groups of rows that are fitted. `dataset` is the way in."""
