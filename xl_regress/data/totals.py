"""Rows among the data that are not observations: totals, averages, other statistics and notes."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from xl_regress.data.extent import any_filled, table_columns
from xl_regress.data.strip import Strip
from xl_regress.data.text import is_spoilt_number, is_word, key, shown

TOTALS = "it is a totals row"
NOTE = "it is a note under the data"
_FOOTER_ROWS = 40
_SUMS = "(?:sub)?totals?|sum|summe|gesamt|somme|suma|soma|totale|totaal|итого|合计|总计|合計"
_MEANS = "averages?|means?|avg|overall|mittelwert|moyenne|promedio|m[eé]dia|gemiddelde|среднее|平均"
_HINT = re.compile(f"{_SUMS}|{_MEANS}", re.I).search
_SUM = re.compile(rf"\b(?:{_SUMS})\b").search
_MEAN = re.compile(rf"\b(?:{_MEANS})\b").search
_JUST_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?:?|sum:?").fullmatch
_JUST_MEAN = re.compile(r"(?:overall |grand )?(?:average|mean|avg)s?[.:]?").fullmatch
_STATISTIC = re.compile(
    r"(?:median|mode|min(?:imum)?|max(?:imum)?|range|count|n|s\.?[de]\.?[md]?\.?|st(?:an)?d\w*\.?(?: ?(?:dev|err)\w*)?"
    r"|var(?:iance)?|c\.?v\.?|l\.?s\.?d\.?|hsd|[pft][- ]?(?:value|test|ratio)|p|r[2²]?|r[- ]squared?|slope|intercept"
    r"|correlation|significance|skew\w*|kurt\w*|iqr)(?: ?[(\[<=%:.].*| \d.*%.*)?"
).fullmatch


class _Table:
    """The used strips, y first; and in `numbers` the values of those that are numeric, each an array."""

    def __init__(self, strips: list[Strip], numbers: list[np.ndarray]) -> None:
        self.strips, self.numbers = strips, numbers
        self.y, self.filled = strips[0], any_filled(strips)
        self.found: dict[int, str] = {}
        self.is_data = self.filled.copy()
        used = {strip.column for strip in strips if strip.grid is self.y.grid}
        beside = [c for c in range(self.y.grid.left, table_columns(strips).stop) if c not in used]
        self.unused = [Strip(self.y.grid, c, self.y.first, self.y.count, "") for c in beside]
        self.leftmost = min(used)

    def data_rows(self, start: int, stop: int) -> np.ndarray:
        return np.flatnonzero(self.is_data[start:stop]) + start

    def mark(self, rows: Iterable[int], reason: str = TOTALS) -> None:
        for index in rows:
            self.found.setdefault(index, reason)
            self.is_data[index] = False

    def is_summary_of(self, index: int, start: int, stop: int, mean: bool, slack: float = 1e-9) -> bool:
        """Whether the row is, as rounded, the sum or the mean of the data rows from `start` up to `stop`."""
        rows = self.data_rows(start, stop)
        rows = rows[rows != index]
        matches = []
        for column in (column for column in self.numbers if not np.isnan(column[index])):
            values = column[rows]
            values = values[~np.isnan(values)]
            if len(values) < (1 if len(self.numbers) > 1 else 2):
                return False
            decimals = len(shown(float(column[index])).partition(".")[2])
            rounding = 0.51 * 10.0**-decimals if decimals else min(0.5, 0.02 * values.std())
            figure = values.mean() if mean else values.sum()
            matches.append(abs(column[index] - figure) <= rounding + slack * abs(figure))
        return bool(matches) and all(matches)

    def labels(self) -> Iterator[tuple[Strip, str, list[int]]]:
        """Each text that speaks of a total or a mean, with its column and the rows that have it."""
        for strip in (*self.unused, *self.strips):
            if strip.column - strip.grid.left in strip.grid.others and (words := strip.words):
                rows: dict[str, list[int]] = {word: [] for word in set(words) if isinstance(word, str) and _HINT(word)}
                for at, word in zip(strip.wordy.tolist(), words, strict=True) if rows else ():
                    if word in rows and self.filled[at]:
                        rows[word].append(at)
                yield from ((strip, key(word), at) for word, at in rows.items() if at)

    def label(self, index: int) -> list[str]:
        return [key(cell) for strip in (*self.unused, *self.strips) if is_word(cell := strip.value(index))]


def _adds_up(table: _Table, index: int, since: int, mean: bool) -> bool:
    """Whether the row sums up its own stretch or, at either end of the table, the whole of it."""
    at_an_end = min(index, table.y.count - index) < _FOOTER_ROWS
    spans = [(since, index), *[(0, index), (0, table.y.count)] * at_an_end]
    slack = 1e-9 if mean else 0.02  # a sum stands far from any one row, so one that is a little stale is still plain
    return any(table.is_summary_of(index, start, stop, mean, slack) for start, stop in spans)


def _labelled(table: _Table) -> None:
    """A label counts if the numbers bear it out wherever it stands; a lone "Total" or "Average" counts as it is."""
    labels = []
    for strip, word, rows in table.labels():
        used = any(strip is other for other in table.strips)
        in_front = used or strip.column < table.leftmost  # text further right is more often a remark
        if _JUST_TOTAL(word) or _JUST_MEAN(word) or (in_front and word.count(" ") < 5 and (_SUM(word) or _MEAN(word))):
            is_category = used and len(strip.wordy) > table.filled.sum() / 2
            at_foot = table.y.count - rows[0] <= 10
            plain = _JUST_TOTAL(word) or (_JUST_MEAN(word) and at_foot and not is_category)
            labels.append((rows, not _SUM(word), bool(plain and in_front and len(rows) == 1)))
    every = sorted({at for rows, _, _ in labels for at in rows})
    since = dict(zip(every, [0, *(at + 1 for at in every)], strict=False))
    # A grand total leaves out the subtotals, so it is judged after them.
    for rows, mean, certain in sorted(labels, key=lambda label: (-len(label[0]), label[0][0])):
        if certain or all(_adds_up(table, at, since[at], mean) for at in rows):
            table.mark(rows)


def _unlabelled(table: _Table, footer: list[int]) -> None:
    """A row that adds up five or more above it, and a row of means after that."""
    if len(table.numbers) < len(table.strips):
        return
    data = table.is_data & ~np.isnan(table.numbers[0])
    running = np.cumsum(np.where(data, table.numbers[0], 0))
    doubled = np.isclose(running[footer], 2 * table.numbers[0][footer], 1e-7, 0)  # y is the sum of those above
    for index in np.compress(doubled & data[footer], footer).tolist():
        cells = np.array([column[index] for column in table.numbers])
        above = np.nan_to_num([column[table.data_rows(0, index)] for column in table.numbers])
        # Before the last row, small counts could add up by chance.
        telling = not data[index + 1 :].any() or np.count_nonzero(above, axis=1).min() > 2
        if above.shape[1] >= 5 and cells.any() and telling and np.allclose(cells, above.sum(axis=1), 1e-7, 0):
            table.mark([index])
            if index + 1 < len(data) and table.is_summary_of(index + 1, 0, index, mean=True):
                table.mark([index + 1])


def _footer(table: _Table, footer: list[int]) -> None:
    """Statistics and notes at the foot. Max and SD could be names, so they must follow a gap or a summary."""
    waiting: dict[int, str] = {}

    def accept() -> None:
        for index, reason in waiting.items():
            table.mark([index], reason)

    for index in reversed(footer):
        cells = [strip.value(index) for strip in table.strips]
        recurs = any(strip.recurs(index) for strip in table.strips)
        remark = any(map(is_word, cells)) and not any(map(is_spoilt_number, cells)) and not recurs
        lacking = [np.isnan(column[index]) for column in table.numbers]
        if table.found.get(index) == TOTALS:
            accept()
        elif remark and all(lacking):
            table.mark([index], NOTE)
        elif any(map(_STATISTIC, table.label(index))) and not recurs:
            waiting[index] = TOTALS
        elif remark and any(lacking):
            waiting[index] = NOTE
        elif not any(lacking):
            return
        if index and not table.filled[index - 1]:
            accept()


def summary_rows(strips: list[Strip], numbers: list[np.ndarray]) -> dict[int, str]:
    """Their positions and reasons. y's strip is first, and `numbers` has the numeric columns' values."""
    table, y = _Table(strips, numbers), strips[0]
    for box in () if y.grid.turned else y.grid.totals():
        if box.left <= y.column <= box.right and 0 <= box.top - y.first < y.count:
            table.mark([box.top - y.first])
    footer = np.flatnonzero(table.filled)[-_FOOTER_ROWS:].tolist()
    _labelled(table)
    _footer(table, footer)
    known = len(table.found)
    _unlabelled(table, footer)
    if len(table.found) > known:
        _footer(table, footer)
    return table.found
