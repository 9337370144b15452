"""What the fit and refit logic needs from a workbook. `files` and `excel` each provide it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from xl_regress.data.address import Box
from xl_regress.data.grid import Grid
from xl_regress.report.sheet import Sheet


class Shape(NamedTuple):
    """A chart, picture or other drawing. `box` runs from its top-left cell to its bottom-right one."""

    name: str
    box: Box
    is_chart: bool


@dataclass(frozen=True)
class Edit:
    """Make `sheet` after the last one or, if the book has it, draw over it.

    Drawing over a sheet first empties and unmerges the `clear` boxes and deletes the shapes at the
    `drop` positions of `Book.shapes`. The sheet's names that start with NAME_PREFIX are replaced by
    `sheet.names`. All else on it stays, and no row, column or sheet is ever deleted, so the user's
    formulas keep their targets.
    """

    sheet: Sheet
    clear: Sequence[Box] = ()
    drop: Sequence[int] = ()


class Book(Protocol):
    def sheet_names(self) -> list[str]:
        """Every sheet, chart sheets and hidden ones too, in order."""

    def grid(self, sheet: str) -> Grid:
        """The sheet's used cells; an empty grid for a chart sheet."""

    def values(self, sheet: str, cells: Sequence[Box]) -> list[Any]:
        """A few single cells' values, as `Grid.value` gives them, without the cost of the whole grid."""

    def names(self, sheet: str) -> dict[str, str]:
        """The names local to the sheet that start with NAME_PREFIX, and their formulas with no "="."""

    def filled(self, sheet: str, boxes: Sequence[Box]) -> list[Box]:
        """The cells within `boxes` that hold a value or a formula."""

    def shapes(self, sheet: str) -> list[Shape]:
        """The sheet's drawings, oldest first."""

    def write(self, edits: Sequence[Edit], select: str | None = None) -> None:
        """Apply the edits, then show the sheet `select`. Formulas in one may point at an earlier one."""
