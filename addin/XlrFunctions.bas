' The cell functions. The build writes one for each signature in xl_regress.udfs.
Option Explicit

Private Courier As New XlrCells

{{WRAPPERS}}
