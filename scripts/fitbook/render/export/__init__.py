"""The files that programs read: the CSV tables, the workbook, and the values for `from`."""
