"""The two functions that `addin/XlrPython.cls` calls on Windows, through xlwings' COM server."""

from collections.abc import Callable
from typing import Any

import xlwings

from xl_regress.excel import cells

_Entry = Callable[[Any], list[list[Any]]]


def _served(function: _Entry) -> _Entry:
    """Values cross untouched. xlwings' own conversion would turn error cells into blanks."""
    served: _Entry = xlwings.func(xlwings.arg("message", "raw")(xlwings.ret("raw")(function)))
    return served


@_served
def cell(message: Any) -> list[list[Any]]:
    name, arguments = message
    return cells.calculate(name, arguments)


@_served
def button(message: Any) -> list[list[Any]]:
    from xl_regress.excel import buttons, native

    request, workbook = message
    return [list(buttons.press(request, lambda _: native.Windows.attach(workbook)))]
