"""The program that the add-in starts on a Mac, once for each press of a button."""

import atexit
import sys
from typing import Any

import xlwings

from xl_regress.excel import buttons, native


def decode(digits: str) -> str:
    """The request that `addin/XlrPython.cls` wrote in hexadecimal."""
    return bytes.fromhex(digits).decode("utf-16-be", "replace")


def main(digits: str) -> None:
    # On exit xlwings would run any macro named CleanUp, in whichever workbook has one.
    atexit.unregister(sys.modules["xlwings._xlmac"].cleanup)
    excel: Any = xlwings.apps.active
    reply = buttons.press(decode(digits), lambda name: native.Mac(excel.books[name]))
    if reply.message:
        excel.alert(reply.message, "Regression", mode="info" if reply.done else "critical")


if __name__ == "__main__":
    main(sys.argv[1])
