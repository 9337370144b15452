"""Adding and refitting reports in a workbook, whether on disk or open in Excel."""
