"""Which rows under a header are data, and which are units or another table."""

from typing import NamedTuple

import numpy as np

from xl_regress.data.strip import Strip
from xl_regress.data.text import is_missing, is_spoilt_number, is_unit, is_word, shown


class Extent(NamedTuple):
    start: int
    stop: int
    units: list[str]
    notes: list[str]
    cut_short: bool = False  # by another table


def any_filled(strips: list[Strip]) -> np.ndarray:
    return np.logical_or.reduce([strip.filled for strip in strips])


def find_extent(strips: list[Strip], open_ended: bool) -> Extent:
    """The rows from under any units row to the last one used, or to where another table starts. y is first."""
    filled = any_filled(strips)
    if not filled.any():
        return Extent(0, 0, [""] * len(strips), [])
    start, stop = 0, len(filled) - int(filled[::-1].argmax())
    units, notes, first = [""] * len(strips), [], int(filled.argmax())
    if strips[0].labelled and _is_units_row(strips, first):
        units = [shown(cell).strip("()[] ") if is_word(cell := strip.value(first)) else "" for strip in strips]
        start = first + 1
        if not all(is_unit(unit) for unit in units if unit):
            notes.append(f"The row of {strips[0].place(first)} was read as units, not data.")
    if open_ended:
        for index in (np.flatnonzero(~filled[start : stop - 1] & filled[start + 1 : stop]) + start + 1).tolist():
            if _starts_table(strips, index, stop) and filled[start:index].any():
                notes.append(f"The cells from {strips[0].place(index)} on were not read: they look like another table.")
                return Extent(start, index - int(filled[index - 1 :: -1].argmax()), units, notes, True)
    return Extent(start, stop, units, notes)


def _only_labels(strips: list[Strip], index: int) -> bool:
    """Whether the row holds nothing but blanks and words, none of them a category or a mistyped number."""
    return all(
        is_missing(cell) or (is_word(cell) and not is_spoilt_number(cell) and not strip.recurs(index))
        for strip in strips
        for cell in [strip.value(index)]
    )


def _is_units_row(strips: list[Strip], index: int) -> bool:
    return _only_labels(strips, index) and any(
        is_word(strip.value(index)) and not any(is_word(strip.value(index + step)) for step in (1, 2, 3))
        for strip in strips
    )


def _starts_table(strips: list[Strip], index: int, stop: int) -> bool:
    """Whether a header row comes, after a gap and perhaps a title, before any more numbers."""
    for row in range(index, min(index + 4, stop)):
        cells = [strip.value(row) for strip in strips]
        if not all(is_word(cell) or is_missing(cell) for cell in cells):
            return False
        if "SUMMARY OUTPUT" in cells or (all(map(is_word, cells)) and _only_labels(strips, row)):
            return True
    return False


def table_columns(strips: list[Strip]) -> range:
    """The columns of the table around y's strip, and the one to its left, where a row's label may be."""
    grid, y = strips[0].grid, strips[0]
    columns = [strip.column for strip in strips if strip.grid is grid]
    left, right = min(columns), max(columns)

    def in_use(column: int) -> bool:
        return any(grid.value(y.first + step, column) is not None for step in (-1, 0))

    while left > grid.left and in_use(left - 1):
        left -= 1
    while right < grid.box.right and in_use(right + 1):
        right += 1
    return range(left - 1, right + 1)
