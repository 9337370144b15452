' Gives the function wizard its texts. Excel refuses them until a workbook is showing.
Option Explicit

Private WithEvents Host As Application

Private Sub Workbook_Open()
    Set Host = Application
    DescribeWhenPossible
End Sub

Private Sub Host_WorkbookActivate(ByVal Wb As Workbook)
    DescribeWhenPossible
End Sub

Private Sub DescribeWhenPossible()
    If Application.ActiveWorkbook Is Nothing Then Exit Sub
    Set Host = Nothing
    On Error Resume Next  ' the functions work without their texts
    If Not DescribeFunctions() Then  ' "Cannot edit a macro on a hidden workbook"
        ThisWorkbook.IsAddin = False
        DescribeFunctions
        ThisWorkbook.IsAddin = True
    End If
    ThisWorkbook.Saved = True
End Sub

Private Function DescribeFunctions() As Boolean
    On Error GoTo refused
{{WIZARD}}
    DescribeFunctions = True
refused:
End Function
