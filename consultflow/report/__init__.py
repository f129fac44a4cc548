"""The HTML report and the analysts' workbook."""
