"""A .csv or .tsv file as a grid, with its numbers and dates read as a spreadsheet would on opening it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

import charset_normalizer
import numpy as np

from xl_regress.data.address import MAX_COLUMNS, MAX_ROWS, Box
from xl_regress.data.grid import ERROR_NUMBERS, CellError, Grid, day_number
from xl_regress.data.text import COMMA, POINT, plain_numbers, read_together, readings
from xl_regress.errors import FileError
from xl_regress.files.survey import MAX_SHEET_CELLS, too_large

SHEET = "Data"
_SEPARATORS = "\t;,|"
_HEAD_ROWS = 12  # read apart, so that titles and headers do not slow the numbers under them
_CHUNK_ROWS = 20_000
_CODE = re.compile(r"\s*(?:0\d+|\d{16,})\s*")  # as a number, it would lose digits
_WORDS: dict[str, bool | CellError] = {"TRUE": True, "FALSE": False} | {code: CellError(code) for code in ERROR_NUMBERS}


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _aligned(rows: Iterator[list[str]], separator: str) -> Iterator[list[str]]:
    """Stop at a row of data that overruns its header, since its values have slid into the wrong columns."""
    width = 0
    for number, row in enumerate(rows, 1):
        if len(row) > width:
            if width > 1 and row[width].strip() and any(map(readings, row)):
                raise FileError(
                    f"Row {number} has {len(row)} fields, but the rows above it have {width}. "
                    f"Put quotation marks around any value that holds {separator!r}."
                )
            width = len(row) if any(row[width : width + 1]) or width < 2 else width
        elif not row:
            width = 0
        yield row


def _separator(text: str) -> str:
    """The one that splits the most lines into the same number of fields."""

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in islice(_reader(text[:200_000], separator), 200) if len(row) > 1)
        return max(widths.values(), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    # Decimal commas split lines evenly too, so a rarer separator wins unless it does clearly worse.
    return next(s for s, score in scores.items() if score >= 0.8 * max(scores.values()))


class _Builder:
    """Pieces of columns. Those that are bare numbers in one convention are converted at once."""

    def __init__(self) -> None:
        self.height = 0
        self.numbers: dict[int, list[tuple[int, np.ndarray]]] = {}
        self.texts: dict[int, list[tuple[int, tuple[str, ...]]]] = {}
        self.proven: dict[int, set[str]] = {}

    def add(self, rows: list[list[str]]) -> None:
        width = max(len(self.proven), *map(len, rows))
        if width > MAX_COLUMNS:
            raise FileError(f"The file has {width:,} columns. The limit is {MAX_COLUMNS:,}.")
        if self.height + len(rows) > MAX_ROWS:
            raise FileError(f"The file has more than {MAX_ROWS:,} rows, which is the limit.")
        if (self.height + len(rows)) * width > MAX_SHEET_CELLS:
            raise too_large(SHEET, Box(1, 1, self.height + len(rows), width))
        for column, cells in enumerate(zip_longest(*rows, fillvalue="")):
            proven, filled = self.proven.setdefault(column, set()), list(filter(None, cells))
            plain = plain_numbers(filled, proven) if filled else ([], set())
            if plain and len((proven | plain[1]) & {POINT, COMMA}) < 2:
                proven |= plain[1]
                numbers = np.full(len(cells), np.nan)
                numbers[np.fromiter(map(bool, cells), bool) if len(filled) < len(cells) else ...] = plain[0]
                self.numbers.setdefault(column, []).append((self.height, numbers))
            else:
                self.texts.setdefault(column, []).append((self.height, cells))
        self.height += len(rows)

    def grid(self, usual: set[str]) -> Grid:
        """A column that could be read two ways follows the others, or else what is `usual`; or stays text."""
        grid = Grid(np.full((len(self.proven), self.height), np.nan), {}, SHEET)
        for column, pieces in self.numbers.items():
            for start, numbers in pieces:
                grid.numbers[column, start : start + len(numbers)] = numbers
        distinct = {c: dict.fromkeys(t for _, cells in pieces for t in cells) for c, pieces in self.texts.items()}
        read = {column: read_together(texts, self.proven[column]) for column, texts in distinct.items()}
        hints = set[str]().union(*self.proven.values(), *(reading.proven for reading in read.values()))
        for column, reading in read.items():
            if reading.doubt:
                unsettled = hints & {POINT, COMMA} or any(re.search(r"\d,\d", text) for text in distinct[column])
                reading = read_together(distinct[column], hints if unsettled else hints | usual)
            values = {} if reading.doubt else {t: v for t, v in reading.values.items() if not _CODE.fullmatch(t)}
            words = {t: _WORDS[t.strip().upper()] for t in distinct[column] if t.strip().upper() in _WORDS}
            numbers_of = {t: v if isinstance(v, float) else day_number(v) for t, v in values.items()}
            others = {t: None if isinstance(v, float) else v for t, v in values.items()} | words | {"": None}
            grid.others[column] = np.full(self.height, None)
            for start, cells in self.texts[column]:
                grid.numbers[column, start : start + len(cells)] = [numbers_of.get(text, np.nan) for text in cells]
                grid.others[column][start : start + len(cells)] = [others.get(text, text) for text in cells]
        return grid


def read_delimited(data: bytes) -> Grid:
    decoded = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise FileError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    text, builder = str(decoded), _Builder()
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', text, re.I):
        text = text[stated.end() :]  # Excel does not count that line as a row
    try:
        separator = stated[1] if stated else _separator(text)
        rows = _aligned(_reader(text, separator, strict=True), separator)
        while chunk := list(islice(rows, _CHUNK_ROWS if builder.height else _HEAD_ROWS)):
            builder.add(chunk)
    except (csv.Error, ValueError) as error:
        raise FileError(f"The file cannot be read as a table ({error}). Is a quotation mark left open?") from None
    return builder.grid(set() if separator == ";" else {POINT})
