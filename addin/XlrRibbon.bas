' The ribbon's callbacks. A cell can call any function of a standard module, so the work is in classes.
Option Explicit

Private Buttons As New XlrButtons

Public Sub XlrOnFit(control As IRibbonControl)
    Buttons.Press "fit"
End Sub

Public Sub XlrOnRefit(control As IRibbonControl)
    Buttons.Press "refit"
End Sub

Public Sub XlrOnRefitAll(control As IRibbonControl)
    Buttons.Press "refit all"
End Sub

Public Sub XlrOnCheck(control As IRibbonControl)
    Buttons.Press "check"
End Sub

Public Sub XlrOnHelp(control As IRibbonControl)
    Buttons.ShowHelp
End Sub
