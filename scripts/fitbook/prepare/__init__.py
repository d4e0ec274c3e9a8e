"""From a file's cells to the groups of rows that are fitted. Only `dataset` can be imported without pandas."""
