"""Which rows under a header are data, and which are units, totals, notes or another table."""

import re
from typing import NamedTuple

import numpy as np

from xl_regress.data.strip import Strip
from xl_regress.data.text import is_missing, is_spoilt_number, is_word, key, shown

TOTALS = "it is a totals row"
_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?\b.*|.*\b(?:sub)?totals?:?|sum:?")
_AVERAGE = re.compile(r"(?:overall |grand )?(?:average|mean|avg)s?[.:]?")
_STATISTIC = re.compile(
    r"median|min(?:imum)?|max(?:imum)?|count|n|s\.?[de]\.?|st(?:an)?d?.{0,8}(?:dev|err).*|var|cv.{0,4}|lsd.{0,9}"
)


class Extent(NamedTuple):
    start: int
    stop: int
    units: list[str]
    notes: list[str]


def _any_filled(strips: list[Strip]) -> np.ndarray:
    return np.logical_or.reduce([strip.filled for strip in strips])


def find_extent(strips: list[Strip], open_ended: bool) -> Extent:
    """The rows from under any units row to the last one used, or to where another table starts. y is first."""
    filled = _any_filled(strips)
    if not filled.any():
        return Extent(0, 0, [""] * len(strips), [])
    start, stop = 0, len(filled) - int(filled[::-1].argmax())
    units, notes = [""] * len(strips), []
    cells = [strip.value(start) for strip in strips]
    if strips[0].labelled and _is_units_row(strips, cells):
        units = [shown(cell).strip("()[] ") if is_word(cell) else "" for cell in cells]
        start = 1
    if open_ended:
        for index in (np.flatnonzero(~filled[start : stop - 1] & filled[start + 1 : stop]) + start + 1).tolist():
            if _starts_table(strips, index, stop) and filled[start:index].any():
                notes.append(f"The cells from {strips[0].place(index)} on were not read: they look like another table.")
                stop = index - int(filled[index - 1 :: -1].argmax())
                break
    return Extent(start, stop, units, notes)


def _is_units_row(strips: list[Strip], cells: list[object]) -> bool:
    if not all(is_word(cell) or is_missing(cell) for cell in cells):
        return False
    over_numbers = [
        shown(cell)
        for strip, cell in zip(strips, cells, strict=True)
        if is_word(cell) and not any(is_word(strip.value(below)) for below in (1, 2, 3))
    ]
    return bool(over_numbers) and not any(map(is_spoilt_number, over_numbers))


def _starts_table(strips: list[Strip], index: int, stop: int) -> bool:
    """Whether a header row comes, after a gap and perhaps a title, before any more numbers."""
    for row in range(index, min(index + 4, stop)):
        cells = [strip.value(row) for strip in strips]
        if not all(is_word(cell) or is_missing(cell) for cell in cells):
            return False
        if all(map(is_word, cells)) and not any(map(is_spoilt_number, cells)):
            return True
        if any(cell == "SUMMARY OUTPUT" for cell in cells):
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


def _label(strips: list[Strip], index: int, columns: range) -> str:
    """The row's first text, unless it repeats one above and so is data.

    Text that stands right of the first used column may be a remark or a rating, so y must bear it out.
    """
    y, used = strips[0], [strip.column for strip in strips if strip.grid is strips[0].grid]
    for strip in [*(Strip(y.grid, column, y.first, y.count, "") for column in columns), *strips]:
        if is_word(cell := strip.value(index)):
            above, before = strip.cut(0, index), y.numbers[:index]
            if cell in above.others[above.wordy]:
                return ""
            if strip.grid is not y.grid or strip.column <= min(used) or strip.column in used:
                return key(cell)
            before = before[~np.isnan(before)]
            figures = [before.sum(), before.mean()] if len(before) else []
            return key(cell) if np.isclose(figures, y.numbers[index], 0.005, 0).any() else ""
    return ""


def _is_sum(numbers: list[np.ndarray], index: int, rows: np.ndarray) -> bool:
    cells = np.array([column[index] for column in numbers])
    if np.isnan(cells).all():
        return False
    sums = np.array([np.nansum(column[rows]) for column in numbers])
    return bool(np.nansum(np.abs(cells)) and (np.isnan(cells) | np.isclose(cells, sums, 1e-7, 0)).all())


def summary_rows(strips: list[Strip], numbers: list[np.ndarray]) -> dict[int, str]:
    """Totals and notes among the rows, with the reason for each. `numbers` are the numeric columns' values."""
    y, filled, columns = strips[0], _any_filled(strips), table_columns(strips)
    found = _subtotals(y, numbers, columns)
    for box in () if y.grid.turned else y.grid.totals():
        if box.left <= y.column <= box.right and 0 <= box.top - y.first < y.count:
            found[box.top - y.first] = TOTALS
    statistics: list[int] = []  # labelled Min, Max and so on, which could also be names
    for index in np.flatnonzero(filled)[:-40:-1].tolist():
        label = _label(strips, index, columns)
        if index in found or _TOTAL.fullmatch(label) or _AVERAGE.fullmatch(label):
            found |= dict.fromkeys([index, *statistics], TOTALS)
        elif _STATISTIC.fullmatch(label):
            statistics.append(index)
            if index and not filled[index - 1]:
                found |= dict.fromkeys(statistics, TOTALS)
        elif _is_note(strips, numbers, index):
            found[index] = "it is a note under the data"
        else:
            above = np.setdiff1d(np.flatnonzero(filled[:index]), list(found), assume_unique=True)
            complete = not any(np.isnan(column[index]) for column in numbers)
            if len(above) >= 5 and complete and _is_sum(numbers, index, above):
                found |= dict.fromkeys([index, *statistics], TOTALS)
            break
    return found


def _is_note(strips: list[Strip], numbers: list[np.ndarray], index: int) -> bool:
    cells = [strip.value(index) for strip in strips]
    spoilt = any(map(is_spoilt_number, cells))
    return not spoilt and any(map(is_word, cells)) and all(np.isnan(column[index]) for column in numbers)


def _subtotals(y: Strip, numbers: list[np.ndarray], columns: range) -> dict[int, str]:
    """Rows anywhere that are labelled as totals, and add up the rows since the last one or all of them."""
    labelled: set[int] = set()
    for column in columns:
        if column - y.grid.left in y.grid.others:
            strip = Strip(y.grid, column, y.first, y.count, "")
            words = strip.others[strip.wordy].tolist() if len(strip.wordy) else []
            totals = {w for w in set(words) if "otal" in str(w).lower() and _TOTAL.fullmatch(key(str(w)))}
            if totals:
                labelled.update(at for at, word in zip(strip.wordy.tolist(), words, strict=True) if word in totals)
    found: dict[int, str] = {}
    since = 0
    for index in sorted(labelled):
        if index > since and _is_sum(numbers[:1], index, np.arange(since, index)):
            found[index] = TOTALS
        since = index + 1
    return found
