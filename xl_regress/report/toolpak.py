"""The Analysis ToolPak's layout: its labels, addresses and formats. The only place that knows them."""

from typing import Any

import numpy as np

from xl_regress.core.inference import Undefined
from xl_regress.data.address import MAX_ROWS
from xl_regress.data.grid import CellError
from xl_regress.model.fitted import Model
from xl_regress.report.numbers import Entry, cell_value
from xl_regress.report.page import text_width
from xl_regress.report.sheet import PLAIN, Block, Sheet, Style
from xl_regress.report.workings import Workings
from xl_regress.spec import Family

HEADER = Style(italic=True, align="center", top="medium", bottom="thin")
LAST = Style(bottom="medium")
NOTES_COLUMN = 4
NOTE_ROWS = range(2, 10)
WIDTH = 9
_TERMS_HEADER = 16

Columns = list[tuple[str, Any]]


def put_rows(sheet: Sheet, top: int, header: list[Entry], rows: list[list[Entry]], style: Style = HEADER) -> None:
    sheet.put(top, 1, list(map(cell_value, header)), style)
    for number, row in enumerate(rows, 1):
        last = number == len(rows)
        cells = list(map(cell_value, row)) + [None] * (len(header) - len(row))
        sheet.put(top + number, 1, cells, LAST if last else PLAIN)


def _statistics(model: Model) -> list[list[Entry]]:
    """What does not apply to a curve or a quantile is left out; the rest keeps its address."""
    summary, r_squared = model.summary, model.summary.r_squared
    if model.family is Family.QUANTILE:
        pseudo = model.estimate.pseudo_r_squared
        square: list[Entry] = ["Pseudo R Square", CellError("#DIV/0!") if pseudo is None else pseudo]
        return [["Quantile", model.spec.kind.quantile], square, [], [], ["Observations", summary.n]]
    multiple = r_squared if isinstance(r_squared, Undefined) else max(r_squared, 0) ** 0.5
    return [
        [] if model.estimate.curve else ["Multiple R", multiple],
        ["R Square", r_squared],
        ["Adjusted R Square", summary.adj_r_squared],
        ["Standard Error", summary.residual_se],
        ["Observations", summary.n],
    ]


def _anova(model: Model) -> list[list[Entry]]:
    s = model.summary
    model_square = s.ss_model if isinstance(s.ss_model, Undefined) else s.ss_model / s.df_model
    exact = isinstance(s.ss_residual, Undefined) or not s.df_residual
    return [
        [] if model.estimate.curve else ["Regression", s.df_model, s.ss_model, model_square, s.f, s.f_p],
        ["Residual", s.df_residual, s.ss_residual, s.residual_se if exact else s.ss_residual / s.df_residual],  # type: ignore[operator]
        ["Total", s.df_model + s.df_residual, s.ss_total],
    ]


def _coefficients(model: Model) -> list[list[Entry]]:
    numeric_headers = {c.name: c.strip.value(-1) for c in model.data.x.values() if c.strip.labelled}
    rows: list[list[Entry]] = []
    if not model.has_level:
        rows.append(["Intercept", 0, *[CellError("#N/A")] * 7])
    for term in model.terms:
        header = numeric_headers.get(term.name)
        usual = term[5:] if model.spec.confidence == 0.95 else term.limits(0.95, model.summary.df_residual)
        rows.append([header if isinstance(header, float) else term.name, *term[1:5], *usual, term.lower, term.upper])
    return rows


def put_summary(sheet: Sheet, model: Model, notes: list[str]) -> int:
    """The summary block, with notes in its empty space. Returns its last row."""
    sheet.put(1, 1, ["SUMMARY OUTPUT"])
    put_rows(sheet, 3, ["Regression Statistics", None], _statistics(model), HEADER._replace(align="centerContinuous"))
    if model.family is not Family.QUANTILE:
        sheet.put(10, 1, ["ANOVA"])
        test = [] if model.estimate.curve else ["F", "Significance F"]
        put_rows(sheet, 11, [None, "df", "SS", "MS", *test], _anova(model))
    level = f"{model.spec.confidence * 100:.10g}"
    level += ".0" * ("." not in level)
    header = ["Coefficients", "Standard Error", "t Stat", "P-value", "Lower 95%", "Upper 95%"]
    rows = _coefficients(model)
    put_rows(sheet, _TERMS_HEADER, [None, *header, f"Lower {level}%", f"Upper {level}%"], rows)
    last = len(NOTE_ROWS) - 1
    for row, note in zip(NOTE_ROWS, [*notes[:last], " ".join(notes[last:])], strict=False):
        sheet.put(row, NOTES_COLUMN, [note or None])
    return _TERMS_HEADER + len(rows)


def residual_columns(model: Model) -> Columns:
    n, standard = model.summary.n, model.standard_residuals
    return [
        ("Observation", np.arange(1, n + 1)),
        (f"Predicted {model.data.y_name}", model.fitted),
        ("Residuals", model.estimate.residuals),
        ("Standard Residuals", [CellError("#DIV/0!")] * n if standard is None else standard),
        (f"Source {model.data.row_word}", model.data.rows),
    ]


def probability_columns(model: Model) -> Columns:
    n = model.summary.n
    return [("Percentile", 100 * (np.arange(n) + 0.5) / n), (model.data.y_name, np.sort(model.y))]


def put_row_blocks(workings: Workings, model: Model, summary_end: int) -> None:
    """The residual and probability blocks. Rows past the sheet's end continue in the workings."""
    sheet, top = workings.sheet, summary_end + 7
    columns = residual_columns(model) + probability_columns(model)
    count = min(model.summary.n, MAX_ROWS - top + 1)
    sheet.put(top - 3, 1, ["RESIDUAL OUTPUT", None, None, None, None, "PROBABILITY OUTPUT"])
    sheet.put(top - 1, 1, [name for name, _ in columns], HEADER)
    for start, stop, style in ((0, count - 1, PLAIN), (count - 1, count, LAST)):
        sheet.blocks.append(Block(top + start, 1, [cells[start:stop] for _, cells in columns], [style] * len(columns)))
    if count < model.summary.n:
        rest = workings.values("Residual output, continued", [(name, cells[count:]) for name, cells in columns])
        where = rest[0].corner
        sheet.put(top - 2, 1, [f"The sheet ends at observation {count:,}. The rest continue from {where}."])


def widths(sheet: Sheet, model: Model) -> dict[int, float]:
    """Wide enough for the terms' names, and for the headers from the coefficients' down."""
    wide = dict.fromkeys(range(1, WIDTH + 1), 14.0) | {1: 20, 4: 19, WIDTH + 1: 3}
    for (row, column), cell in sheet.cells.items():
        is_label = row >= _TERMS_HEADER and (cell.style.italic or row <= _TERMS_HEADER + 1 + len(model.terms))
        if is_label and column <= WIDTH and isinstance(cell.value, str):
            wide[column] = max(wide[column], min(text_width(cell.value) + 2, 60))
    return wide
