"""What many tests need: small files, the command line, R's answers, LibreOffice and the package auditor."""

import contextlib
import io
import json
import subprocess
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openpyxl
import xlsxwriter
from openxml_audit import OpenXmlValidator

from xl_regress.cli import main

R = json.loads((Path(__file__).parent / "r" / "linear.json").read_text())

# Slope 6/10 and intercept 2.2. Without the second row: 6/8.75.
BASE = [["dose", "crop"], [1, 2], [2, 4], [3, 5], [4, 4], [5, 5]]
MODEL = ("--y", "crop", "--x", "dose")
WITHOUT_SECOND = 6 / 8.75


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Ran(status, out.getvalue(), err.getvalue())


def ok(*arguments):
    ran = run(*arguments)
    assert ran.status == 0, ran.err
    return ran.out


def fit_json(path, *arguments):
    return json.loads(ok("fit", path, *(arguments or MODEL), "--json"))


def refused(*arguments):
    """The one plain message of a command that stops at its data."""
    ran = run(*arguments)
    assert (ran.status, ran.err.count("\n")) == (1, 1), ran
    return ran.err


def coefs(result):
    return [term["coef"] for term in result["terms"]]


def changed(rows, row, column, value):
    """A copy of the rows with one cell changed, counting from 1 as on the sheet."""
    copy = [list(cells) for cells in rows]
    copy[row - 1][column - 1] = value
    return copy


def table(columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def write_book(path, rows=BASE, options=None, **more):
    """A workbook as Excel lays one out. A (formula, value) pair is a formula; all text stays text."""
    settings = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"} | (options or {})
    with xlsxwriter.Workbook(path, settings) as book:
        for name, cells in ({"Data": rows} | more).items():
            sheet = book.add_worksheet(name)
            for r, row in enumerate(cells):
                for c, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write_formula(r, c, cell[0], None, cell[1])
                    else:
                        sheet.write(r, c, cell)
    return path


def values(path, sheet):
    """A sheet with its stored values, read by a library that did not write them."""
    return openpyxl.load_workbook(path, data_only=True)[sheet]


def beside(sheet, label):
    """The cell to the right of the first that holds `label` in column A."""
    return next(row[1] for row in sheet.iter_rows(max_col=2) if row[0].value == label)


def text_of(sheet):
    return "\n".join(cell for row in sheet.iter_rows(values_only=True) for cell in row if isinstance(cell, str))


@contextlib.contextmanager
def editing(path):
    """Edit as another program would. This one drops stored formula values and charts' names."""
    book = openpyxl.load_workbook(path)
    yield book
    book.save(path)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        return {name: archive.read(name) for name in archive.namelist()}


def write_parts(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def audit(path):
    return {(error.part_uri, error.description) for error in OpenXmlValidator().validate(path).errors}


def convert(soffice, paths, folder, kind="xlsx"):
    """Open the files in LibreOffice and save them again. It calculates each formula that has no stored value."""
    profile = f"-env:UserInstallation={(Path(folder) / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", kind, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return [Path(folder) / f"{Path(path).stem}.{kind}" for path in paths]


def digits(found, certified):
    """The fewest correct significant digits, as NIST counts them."""
    found, certified = np.asarray(found, float), np.asarray(certified, float)
    error = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return float(-np.log10(max(error.max(), 1e-15)))
