"""What a report sheet remembers about itself, in hidden names that are renamed and deleted along with it."""

import zlib
from enum import Enum
from typing import NamedTuple

from xl_regress.book.protocol import Book
from xl_regress.data.address import Box, Reference
from xl_regress.data.text import key
from xl_regress.report.sheet import NAME_PREFIX, Sheet

_RECORD = NAME_PREFIX + "record_"
_AREA = NAME_PREFIX + "area"
_PIECE = 240  # a text in a formula holds at most 255 characters


class Role(Enum):
    MAIN = "main"
    READING = "reading"


def token(text: str) -> str:
    """A short stand-in for a user's text that is safe in a name."""
    return f"{zlib.crc32(key(text).encode(errors='replace')):08x}"


class Record(NamedTuple):
    sheet: str
    model: str  # the token of the model's name
    role: Role
    cells: list[Box]
    blanks: list[Box]  # those of `cells` that have only a style, and so look free to the user
    charts: list[Box]
    inputs: dict[str, Box]  # by the token of the label
    shifted: bool  # rows or columns have been inserted or deleted since


def record_names(sheet: Sheet, model: str, role: Role) -> dict[str, str]:
    cells = sheet.footprint()
    lists = (
        cells,
        sheet.blanks(),
        [chart.box for chart in sheet.charts],
        [f"{token(n)}={box}" for n, box in sheet.inputs.items()],
    )
    text = "|".join([token(model), role.value, *(" ".join(map(str, items)) for items in lists)])
    names = {f"{_RECORD}{n}": f'"{text[at : at + _PIECE]}"' for n, at in enumerate(range(0, len(text), _PIECE), 1)}
    return names | {_AREA: Reference(sheet.name, Box.around(cells)).formula()}


def _boxes(text: str) -> list[Box]:
    boxes = [box for part in text.split() if (box := Box.parse(part))]
    if len(boxes) != len(text.split()):
        raise ValueError(text)
    return boxes


def read_record(book: Book, sheet: str) -> Record | None:
    """None for a sheet that is not ours, or whose record is not whole."""
    names = book.names(sheet)
    pieces: list[str] = []
    while piece := names.get(f"{_RECORD}{len(pieces) + 1}"):
        pieces.append(piece.strip('"'))
    try:
        model, role, cells, blanks, charts, inputs = "".join(pieces).split("|")
        typed = {label: _boxes(box)[0] for label, box in (item.split("=") for item in inputs.split())}
        area, boxes = Reference.parse(names.get(_AREA, "")), _boxes(cells)
        shifted = area is None or area.box != Box.around(boxes)
        return Record(sheet, model, Role(role), boxes, _boxes(blanks), _boxes(charts), typed, shifted)
    except (ValueError, IndexError):
        return None
