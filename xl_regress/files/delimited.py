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
from xl_regress.data.locate import as_range
from xl_regress.data.text import COMMA, POINT, Bare, Reading, is_word, key, read_together, readings, split_bare
from xl_regress.errors import FileError
from xl_regress.files.survey import too_large

SHEET = "Data"
_SEPARATORS = "\t;,|"
_HEAD_ROWS = 100  # in which the header is sought
_CHUNK_CELLS = 100_000
_CODE = re.compile(r"\s*(?:0\d+|\d{16,})\s*")  # as a number, it would lose digits
_WORDS: dict[str, bool | CellError] = {"TRUE": True, "FALSE": False} | {code: CellError(code) for code in ERROR_NUMBERS}


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _aligned(rows: Iterator[list[str]], names: set[str], separator: str) -> Iterator[list[str]]:
    """Stop at a row that overruns the header above it, since its values have slid into the wrong columns."""
    width, header, last = MAX_COLUMNS, 0, [""]
    for number, row in enumerate(rows, 1):
        if not header and number < _HEAD_ROWS and names.intersection(map(key, row)) and len(row) > 1:
            width, header = len(row), number
        elif len(row) > width and any(map(readings, row)):
            # A note beside the table is set apart, or is words after a last column of numbers.
            beside = is_word(row[width]) and readings(last[-1]) if row[width] else any(row[width:])
            if number == header + 1 and not any(row[width:]):
                width = len(row)  # each row of data ends with a separator
            elif not beside:
                raise FileError(
                    f"Row {number} has {len(row)} fields, but its header has {width}. "
                    f"Put quotation marks around any value that holds {separator!r}."
                )
        elif not row and number > header + 1:
            width = MAX_COLUMNS  # another table may follow
        if len(row) == width:
            last = row
        yield row


def _separator(text: str, names: set[str]) -> str:
    """The one that shows the model's headers; or else that splits the most lines into equal numbers of fields."""
    samples = {separator: list(islice(_reader(text[:200_000], separator), _HEAD_ROWS)) for separator in _SEPARATORS}
    shown = {s: max((len(names.intersection(map(key, row))) for row in rows), default=0) for s, rows in samples.items()}
    scores = {
        separator: max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        for separator, rows in samples.items()
        if shown[separator] == max(shown.values())
    }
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
        values = {
            text: value
            for text, value in reading.values.items()
            if not _CODE.fullmatch(text) and (isinstance(value, float) or day_number(value) >= 0)
        }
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


def _grid(columns: list[_Column], height: int, wanted: Sequence[str], separator: str) -> Grid:
    """A column that could be read two ways follows the model's other columns, or else the file's separator."""
    grid = Grid(np.full((len(columns), height), np.nan), {}, SHEET)
    names, boxes = set(map(key, wanted)), [found.box for text in wanted if (found := as_range(text))]
    alone = [column.read(set()) for column in columns]
    hints: set[str] = set()
    for at, (column, reading) in enumerate(zip(columns, alone, strict=True), 1):
        if names.intersection(map(key, column.texts[:_HEAD_ROWS])) or any(b.left <= at <= b.right for b in boxes):
            hints |= reading.proven
    usual = COMMA if separator == ";" else POINT
    for at, (column, reading) in enumerate(zip(columns, alone, strict=True)):
        if reading.doubt:
            as_usual = not hints & {POINT, COMMA} and re.fullmatch(rf"\s*[-+−]?\d+[{usual}]\d+%?\s*", reading.doubt[0])
            reading = column.read(hints | {usual} if as_usual else hints)
        grid.others[at] = np.full(height, None)
        column.fill(reading, grid.numbers[at], grid.others[at])
    return grid


def read_delimited(data: bytes, wanted: Sequence[str]) -> Grid:
    """`wanted` has the headers and ranges that the model may use."""
    decoded = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise FileError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    text, names = str(decoded), set(map(key, wanted))
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', text, re.I):
        text = text[stated.end() :]  # Excel does not count that line as a row
    try:
        separator = stated[1] if stated else _separator(text, names)
        columns, height = _columns(_aligned(_reader(text, separator, strict=True), names, separator))
    except (csv.Error, ValueError) as error:
        raise FileError(f"The file cannot be read as a table ({error}). Is a quotation mark left open?") from None
    return _grid(columns, height, wanted, separator)
