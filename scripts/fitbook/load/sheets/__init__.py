"""What a workbook's file holds that calamine, which reads its cells, does not report."""
