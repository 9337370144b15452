"""The program that the add-in starts on Windows: xlwings' COM server, which lives as long as Excel."""

import os
import sys
from typing import Any

# xlwings imports these if it can, for converters that the add-in never uses. They would double the
# wait for the first cell function.
_UNUSED = ("pandas", "polars", "matplotlib", "plotly", "PIL")


def serve(class_id: str) -> None:
    os.chdir(sys.prefix)  # Excel's working folder is often a workbook's, and libraries look there for settings
    modules: dict[str, Any] = sys.modules
    hidden = [name for name in _UNUSED if name not in modules]
    modules.update(dict.fromkeys(hidden))
    import xlwings

    for name in hidden:
        del modules[name]
    xlwings.serve(class_id)  # type: ignore[call-arg]  # it is typed as the stub that other systems get


if __name__ == "__main__":
    serve(sys.argv[1])
