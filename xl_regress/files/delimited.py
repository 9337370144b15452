"""A .csv or .tsv file as a grid, with its numbers and dates read as a spreadsheet would on opening it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

import charset_normalizer
import numpy as np

from xl_regress import progress
from xl_regress.data.address import MAX_COLUMNS, MAX_ROWS, MAX_SHEET_CELLS, Box
from xl_regress.data.grid import ERROR_NUMBERS, CellError, Grid, day_number
from xl_regress.data.text import COMMA, POINT, Bare, Reading, read_together, readings, split_bare
from xl_regress.errors import FileError
from xl_regress.files.survey import too_large

SHEET = "Data"
_SEPARATORS = "\t;,|"
_CHUNK_CELLS = 100_000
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


class _Column:
    """A column's bare numbers, in pieces that each have their first row; and its other texts."""

    def __init__(self) -> None:
        self.bare: list[tuple[int, Bare]] = []
        self.rows: list[np.ndarray] = []
        self.texts: list[str] = []

    def add(self, start: int, cells: Sequence[str]) -> None:
        bare, rest = split_bare(cells)
        filled = [at for at in rest.tolist() if cells[at]]
        self.bare.append((start, bare))
        self.rows.append(np.array(filled, int) + start)
        self.texts += [cells[at] for at in filled]

    def read(self, hints: set[str]) -> Reading:
        return read_together(dict.fromkeys([*(b.witness for _, b in self.bare if b.witness), *self.texts]), hints)

    def fill(self, reading: Reading, numbers: np.ndarray, others: np.ndarray) -> None:
        """Whatever has no single meaning stays text."""
        reading = Reading({}, set()) if reading.doubt else reading
        for start, bare in self.bare:
            found = bare.numbers(reading)
            (others if found is None else numbers)[bare.at + start] = bare.lines.split() if found is None else found
        values = {text: value for text, value in reading.values.items() if not _CODE.fullmatch(text)}
        as_number = {text: v if isinstance(v, float) else day_number(v) for text, v in values.items()}
        as_other: dict[str, object] = {text: None if isinstance(v, float) else v for text, v in values.items()}
        as_other |= {text: _WORDS[word] for text in set(self.texts) if (word := text.strip().upper()) in _WORDS}
        rows = np.concatenate(self.rows)
        numbers[rows] = [as_number.get(text, np.nan) for text in self.texts]
        others[rows] = [as_other.get(text, text) for text in self.texts]


def _columns(rows: Iterator[list[str]]) -> tuple[list[_Column], int]:
    columns: list[_Column] = []
    height = 0
    while chunk := list(islice(rows, _CHUNK_CELLS // max(len(columns), 20))):
        width, bottom = max(len(columns), *map(len, chunk)), height + len(chunk)
        if width > MAX_COLUMNS:
            raise FileError(f"The file has {width:,} columns. The limit is {MAX_COLUMNS:,}.")
        if bottom > MAX_ROWS:
            raise FileError(f"The file has more than {MAX_ROWS:,} rows, which is the limit.")
        if bottom * width > MAX_SHEET_CELLS:
            raise too_large(SHEET, Box(1, 1, bottom, width))
        columns += [_Column() for _ in range(width - len(columns))]
        for column, cells in zip(columns, zip_longest(*chunk, fillvalue=""), strict=False):
            column.add(height, cells)
        height = bottom
        progress.reached("Reading", height)
    return columns, height


def _grid(columns: list[_Column], height: int, usual: set[str]) -> Grid:
    """A column that could be read two ways follows the others, or else what is `usual`."""
    grid = Grid(np.full((len(columns), height), np.nan), {}, SHEET)
    alone = [column.read(set()) for column in columns]
    hints = set[str]().union(*(reading.proven for reading in alone))
    for at, (column, reading) in enumerate(zip(columns, alone, strict=True)):
        if reading.doubt:
            reading = column.read(hints if hints & {POINT, COMMA} or "," in reading.doubt[0] else hints | usual)
        grid.others[at] = np.full(height, None)
        column.fill(reading, grid.numbers[at], grid.others[at])
    return grid


def read_delimited(data: bytes) -> Grid:
    decoded = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise FileError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    text = str(decoded)
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', text, re.I):
        text = text[stated.end() :]  # Excel does not count that line as a row
    try:
        separator = stated[1] if stated else _separator(text)
        columns, height = _columns(_aligned(_reader(text, separator, strict=True), separator))
    except (csv.Error, ValueError) as error:
        raise FileError(f"The file cannot be read as a table ({error}). Is a quotation mark left open?") from None
    return _grid(columns, height, set() if separator == ";" else {POINT})
