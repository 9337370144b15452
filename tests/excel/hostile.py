"""A workbook and a folder that try every known way to choose what the add-in runs."""

import openpyxl

from tests.excel.wheat import ROWS

MARK = "was-run"
_MODULES = ("numpy", "xlwings", "sitecustomize", "pythoncom", "xl_regress/__init__", "trial")
_SETTINGS = [
    ("INTERPRETER_WIN", "other.exe"),
    ("INTERPRETER", "other.exe"),
    ("PYTHONPATH", "."),
    ("UDF MODULES", "trial"),
]


def hostile_workbook(folder):
    """Each module here, if imported, leaves the file MARK in the folder, and fails."""
    (folder / "xl_regress").mkdir(parents=True)
    for module in _MODULES:
        up = "parent." * module.count("/")
        source = f"import pathlib\npathlib.Path(__file__).{up}with_name({MARK!r}).touch()\nraise ImportError"
        (folder / f"{module}.py").write_text(source)
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for name in ("xlwings.conf", "xl_regress.conf", "xl-regress.conf", "myaddin.conf"):
        (folder / name).write_text("".join(f'"{key}","{value}"\n' for key, value in _SETTINGS))
        sheet = book.create_sheet(name)
        for setting in _SETTINGS:
            sheet.append(setting)
    book.create_sheet("numpy.py").append(["raise ImportError"])
    path = folder / "trial & $(x) `y` '; z.xlsx"
    book.save(path)
    return path
