"""Cell addresses. Rows and columns count from 1, as on the sheet."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_SHEET_CELLS = 100_000_000  # in a used area; the most that the file reader takes

_CELL = r"\$?([A-Z]{1,3})\$?([0-9]{1,7})"
_BOX = re.compile(rf"{_CELL}(?::{_CELL})?|\$?([A-Z]{{1,3}}):\$?([A-Z]{{1,3}})|\$?([0-9]{{1,7}}):\$?([0-9]{{1,7}})")


@cache
def letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return (letters(rest) if rest else "") + chr(65 + last)


@cache
def column_number(name: str) -> int:
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(name)))


def quoted(sheet: str) -> str:
    return "'" + sheet.replace("'", "''") + "'"


class Box(NamedTuple):
    """A rectangle of cells, edges included."""

    top: int
    left: int
    bottom: int
    right: int

    @staticmethod
    def parse(text: str) -> "Box | None":
        """`B2`, `B2:C9`, `B:C` or `2:9`; None for anything else."""
        match = _BOX.fullmatch(text.strip().upper())
        if not match:
            return None
        c1, r1, c2, r2, first_column, last_column, first_row, last_row = match.groups()
        if first_column:
            c1, c2, r1, r2 = first_column, last_column, 1, MAX_ROWS
        elif first_row:
            c1, c2, r1, r2 = "A", "XFD", first_row, last_row
        top, bottom = sorted((int(r1), int(r2 or r1)))
        left, right = sorted((column_number(c1), column_number(c2 or c1)))
        inside = top >= 1 and bottom <= MAX_ROWS and right <= MAX_COLUMNS
        return Box(top, left, bottom, right) if inside else None

    @staticmethod
    def around(boxes: Iterable["Box"]) -> "Box":
        tops, lefts, bottoms, rights = zip(*boxes, strict=True)
        return Box(min(tops), min(lefts), max(bottoms), max(rights))

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def T(self) -> "Box":
        return Box(self.left, self.top, self.right, self.bottom)

    @property
    def corner(self) -> "Box":
        """The top-left cell."""
        return cell_box(self.top, self.left)

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def meets(self, other: "Box") -> bool:
        return (
            self.top <= other.bottom
            and other.top <= self.bottom
            and self.left <= other.right
            and other.left <= self.right
        )

    def minus(self, other: "Box") -> list["Box"]:
        """The parts of this box outside `other`."""
        if not self.meets(other):
            return [self]
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        parts = (
            self._replace(bottom=top - 1),
            self._replace(top=bottom + 1),
            Box(top, self.left, bottom, other.left - 1),
            Box(top, other.right + 1, bottom, self.right),
        )
        return [part for part in parts if part.height > 0 and part.width > 0]

    def text(self, dollar: str = "") -> str:
        first = f"{dollar}{letters(self.left)}{dollar}{self.top}"
        last = f"{dollar}{letters(self.right)}{dollar}{self.bottom}"
        return first if first == last else f"{first}:{last}"

    def __str__(self) -> str:
        return self.text()


def cell_box(row: int, column: int) -> Box:
    return Box(row, column, row, column)


def subtract(boxes: Iterable[Box], holes: Iterable[Box]) -> list[Box]:
    """The cells of `boxes` that lie in none of `holes`."""
    left = list(boxes)
    for hole in holes:
        left = [part for box in left for part in box.minus(hole)]
    return left


class Reference(NamedTuple):
    """A box, on a named sheet or on whichever sheet is meant."""

    sheet: str | None
    box: Box

    @staticmethod
    def parse(text: str) -> "Reference | None":
        sheet, bang, cells = text.strip().removeprefix("=").rpartition("!")
        if sheet.startswith("'") and sheet.endswith("'"):
            sheet = sheet[1:-1].replace("''", "'")
        box = Box.parse(cells)
        return Reference(sheet if bang else None, box) if box else None

    def formula(self) -> str:
        """As a formula or a defined name holds it."""
        return (f"{quoted(self.sheet)}!" if self.sheet else "") + self.box.text("$")

    def __str__(self) -> str:
        if not self.sheet:
            return str(self.box)
        return f"{self.sheet if self.sheet.isidentifier() else quoted(self.sheet)}!{self.box}"
