"""The command line's grammar."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from xl_regress import __version__
from xl_regress.spec import CURVE_NAMES

_TERMS = "a column, a^2, a*b, log(a), sqrt(a) or category(a)"
_KINDS = ", ".join(("linear (the default)", "quadratic", "cubic", '"poly N"', '"quantile Q"', *CURVE_NAMES))


def _add_model_options(parser: argparse.ArgumentParser, again: str = "") -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help=".xlsx, .xlsm, .xlsb, .xls, .ods, .csv or .tsv; wildcards work",
    )
    add(
        "--y",
        required=True,
        action="append",
        metavar="COLUMN",
        help=f"a header, or a range such as B2:B31{again}",
    )
    add("--x", required=True, action="append", nargs="+", metavar="TERM", help=_TERMS + again)
    add("--model", action="append", nargs="+", metavar="KIND", help=_KINDS + again)
    add("--sheet", metavar="NAME", help="the sheet with the data, if several have these headers")
    add("--range", metavar="A1:D50", help="where on the sheet to look for the table")
    add("--name", help="the report sheet's name; a saved model's name replaces that model")
    add("--no-intercept", action="store_true", help="force the fit through zero")
    add("--confidence", default="95", metavar="95", help="the confidence level, as 95 or 0.95")
    add("--weights", metavar="COLUMN", help="weight each row by this column")
    add("--robust", action="store_true", help="standard errors that allow for unequal spread (HC3)")
    add("--price-ratio", metavar="R", help="find the best rate, at this price of x over the price of y")
    add(
        "--json",
        action="store_true",
        help="print JSON, and write no workbook unless -o or --in-place is given",
    )
    add("--force", action="store_true", help="let -o replace an existing file")
    where = parser.add_mutually_exclusive_group().add_argument
    where("-o", "--output", type=Path, metavar="OUT", help="a file or a folder; by default NAME_regression.xlsx")
    where("--in-place", action="store_true", help="add the report to the workbook itself")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="xl-regress", description="Regression for people who live in Excel.")
    parser.add_argument("--version", action="version", version=f"xl-regress {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    fit = commands.add_parser("fit", help="fit a model and write its report")
    _add_model_options(fit)
    fit.add_argument("--by", metavar="COLUMN", help="fit each group, and write one table with a row for each")
    fit.add_argument("--predict", action="extend", nargs="+", default=[], metavar="COLUMN=VALUE", help="predict here")
    fit.add_argument("--summary-only", action="store_true", help="write the summary alone, with no residuals or charts")

    compare = commands.add_parser("compare", help="put models side by side, on the rows that they share")
    _add_model_options(compare, "; repeat it for each model")
    compare.set_defaults(by=None, predict=[], summary_only=False)

    refit = commands.add_parser("refit", help="update every saved report in the workbooks")
    refit.add_argument("files", nargs="+", metavar="FILE")

    demo = commands.add_parser("demo", help="make an example workbook and its report")
    demo.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="FOLDER")

    addin = commands.add_parser("addin", help="build, install, uninstall or check the Excel add-in")
    addin.add_argument("action", choices=("build", "install", "uninstall", "doctor"))
    addin.add_argument("-o", "--output", type=Path, metavar="FILE", help="where build writes the .xlam")
    return parser.parse_args(arguments)
