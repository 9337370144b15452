' Gives the function wizard its texts. Excel refuses them until a workbook is showing.
Option Explicit

Private WithEvents Host As Application

Private Sub Workbook_Open()
    Set Host = Application
    DescribeFunctions
End Sub

Private Sub Host_WorkbookActivate(ByVal Wb As Workbook)
    DescribeFunctions
End Sub

Private Sub DescribeFunctions()
    On Error GoTo finish
    If Application.ActiveWorkbook Is Nothing Then Exit Sub
{{WIZARD}}
    Set Host = Nothing
finish:
    ThisWorkbook.Saved = True
End Sub
