"""From a file's cells to the table that is fitted. It needs pandas, so it is imported only on demand."""
