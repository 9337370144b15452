"""A grid as a sheet of values, for a new workbook that includes its data."""

import datetime as dt
from typing import Any

import numpy as np

from xl_regress.data.grid import Grid, present
from xl_regress.report.page import text_width
from xl_regress.report.sheet import Block, Sheet, Style

_HEAD_ROWS = 12  # written apart, so that the numbers under the headers stay in numpy


def _cells(numbers: np.ndarray, others: np.ndarray | None) -> Any:
    blank = np.isnan(numbers)
    marked = np.flatnonzero(present(others)).tolist() if others is not None else []
    if not blank.any() and not marked:
        return numbers
    cells = np.where(blank, np.array(None), numbers).tolist()
    for index in marked:
        assert others is not None
        if blank[index] or isinstance(others[index], bool):
            cells[index] = others[index]
    return cells


def _date_format(numbers: np.ndarray, others: np.ndarray | None) -> str | None:
    if (numbers < 0).any():  # Excel has no dates before 1900
        return None
    moments = [] if others is None else [o for o in others[:1000] if isinstance(o, dt.date | dt.time | dt.timedelta)]
    if any(isinstance(moment, dt.datetime) and moment.time() != dt.time() for moment in moments):
        return "yyyy-mm-dd hh:mm:ss"
    return "yyyy-mm-dd" if any(isinstance(m, dt.date) for m in moments) else "[h]:mm:ss" if moments else None


def data_sheet(name: str, grid: Grid) -> Sheet:
    sheet, others = Sheet(name), [grid.others.get(column) for column in range(len(grid.numbers))]
    styles = [Style(number=_date_format(numbers, cells)) for numbers, cells in zip(grid.numbers, others, strict=True)]
    for rows in (slice(0, _HEAD_ROWS), slice(_HEAD_ROWS, None)):
        columns = [_cells(n[rows], None if o is None else o[rows]) for n, o in zip(grid.numbers, others, strict=True)]
        if columns and len(columns[0]):
            sheet.blocks.append(Block(grid.top + rows.start, grid.left, columns, styles))
    for column, (cells, style) in enumerate(zip(others, styles, strict=True), grid.left):
        texts = [
            style.number or "",
            *(cell for cell in ([] if cells is None else cells[:50]) if isinstance(cell, str)),
        ]
        sheet.widths[column] = min(max(10, *map(text_width, texts)) + 2, 40)
    return sheet
