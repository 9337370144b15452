"""The `Models` sheet: a readable row for each saved model, which the user may edit."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from xl_regress.book.protocol import Book, Edit
from xl_regress.data.address import Box, cell_box
from xl_regress.data.text import key, shown
from xl_regress.errors import FileError, UsageError
from xl_regress.report.sheet import MOST_LETTERS, NAME_PREFIX, Sheet, Style, Value
from xl_regress.spec import Kind, Spec, confidence_level, price_ratio, switch

FORMAT_VERSION = 1
_TITLE = "xl-regress models"
_VERSION_LABEL = "Format version"
_MARK = NAME_PREFIX + "models"
_HELP = "Edit a row, or add one, then refit. Name, Y and X are enough. Put ; between the terms in X and in Predict."
_WIDTHS = {
    "Name": 20,
    "Sheet": 16,
    "Y": 22,
    "X": 50,
    "Model": 18,
    "Intercept": 11,
    "Confidence": 12,
    "Weights": 12,
    "Robust": 9,
    "Price ratio": 12,
    "By": 12,
    "Predict": 20,
    "Range": 12,
    "Summary only": 15,
    "Compare": 10,
}
_HEADER_ROW = 5


def _listed(items: Iterable[str]) -> str | None:
    quoted = ['"' + item.replace('"', '""') + '"' if set(item) & set(';"\n') else item for item in items]
    return "; ".join(quoted) or None


def _items(text: str | None) -> tuple[str, ...]:
    rows = csv.reader((text or "").splitlines(keepends=True), delimiter=";", skipinitialspace=True)
    return tuple(item.strip() for row in rows for item in row if item.strip())


def row_values(name: str, spec: Spec, compare: bool) -> dict[str, Value]:
    terms = _listed(spec.x)
    if len(terms or "") > MOST_LETTERS:
        raise UsageError("The x columns' names are too long to save in one cell. Give them as a range, such as B:Z.")
    values: list[Value] = [name, spec.sheet, spec.y, terms, str(spec.kind), spec.intercept]
    values += [round(spec.confidence * 100, 12), spec.weights, spec.robust, spec.price_ratio, spec.by]
    return dict(zip(_WIDTHS, [*values, _listed(spec.predict), spec.range, spec.summary_only, compare], strict=True))


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[str, Any]

    def text(self, header: str) -> str | None:
        cell = self.cells.get(header)
        return (cell.strip() if isinstance(cell, str) else shown(cell)) or None

    def switch(self, header: str, default: bool = False) -> bool:
        return switch(self.cells.get(header), header, default)

    def spec(self) -> Spec:
        ratio = self.cells.get("Price ratio") if self.text("Price ratio") else None
        return Spec(
            y=self.text("Y") or "",
            x=_items(self.text("X")),
            sheet=self.text("Sheet"),
            range=self.text("Range"),
            kind=Kind.parse(self.text("Model")),
            intercept=self.switch("Intercept", True),
            confidence=confidence_level(self.text("Confidence") or 95),
            weights=self.text("Weights"),
            robust=self.switch("Robust"),
            price_ratio=None if ratio is None else price_ratio(ratio),
            by=self.text("By"),
            predict=_items(self.text("Predict")),
            summary_only=self.switch("Summary only"),
        )


@dataclass
class ModelsSheet:
    """The sheet as read, and in `sheet` and `clear` the changes to make to it."""

    sheet: Sheet
    columns: dict[str, int]
    next_row: int
    rows: list[Row] = field(default_factory=list)
    clear: list[Box] = field(default_factory=list)

    @staticmethod
    def new(name: str) -> "ModelsSheet":
        sheet = Sheet(name, widths=dict(enumerate(_WIDTHS.values(), 1)))
        sheet.put(1, 1, [_TITLE], Style(bold=True, size=14))
        sheet.put(2, 1, [_HELP])
        sheet.put(3, 1, [_VERSION_LABEL, FORMAT_VERSION], Style(colour="666666", align="left"))
        sheet.put(_HEADER_ROW, 1, list(_WIDTHS), Style(bold=True, fill="E8EEF5", bottom="thin"))
        return ModelsSheet(sheet, {header: at for at, header in enumerate(_WIDTHS, 1)}, _HEADER_ROW + 1)

    @staticmethod
    def read(book: Book) -> "ModelsSheet | None":
        marked = [name for name in book.sheet_names() if _MARK in book.names(name)]
        titled = (n for n in book.sheet_names() if key(n).startswith("models") and book.grid(n).value(1, 1) == _TITLE)
        name = min(marked, key=len) if marked else next(titled, None)  # Excel lengthens a copy's name
        if name is None:
            return None
        grid = book.grid(name)
        lines = {
            row: {key(shown(grid.value(row, column))): column for column in range(grid.box.right, 0, -1)}
            for row in range(1, min(grid.box.bottom, 50) + 1)
        }
        for row, labels in lines.items():
            version = grid.value(row, labels[key(_VERSION_LABEL)] + 1) if key(_VERSION_LABEL) in labels else None
            if version is not None and shown(version) != str(FORMAT_VERSION):
                raise FileError(
                    f'The sheet "{name}" has format version {shown(version)}, but this xl-regress reads version '
                    f"{FORMAT_VERSION}. Update xl-regress."
                )
        top = next((row for row, labels in lines.items() if {"name", "y", "x"} <= labels.keys()), None)
        absent = [header for header in _WIDTHS if top is None or key(header) not in lines[top]]
        if top is None or absent:
            raise FileError(f'The sheet "{name}" has lost its heading "{absent[0]}". Type it back in.')
        columns = {header: lines[top][key(header)] for header in _WIDTHS}
        rows = [
            Row(number, {header: grid.value(number, column) for header, column in columns.items()})
            for number in range(top + 1, grid.box.bottom + 1)
        ]
        used = [row for row in rows if any(map(row.text, columns))]
        models = [row for row in used if row.text("Y") or row.text("X")]
        sheet = Sheet(name, names=book.names(name))
        return ModelsSheet(sheet, columns, (used[-1].number if used else top) + 1, models)

    def save(self, old: list[Row], new: list[dict[str, Value]]) -> None:
        """Put the new rows in place of the old."""
        for index in range(max(len(old), len(new))):
            row = old[index] if index < len(old) else Row(self.next_row, {})
            self.next_row = max(self.next_row, row.number + 1)
            self.change(row, new[index] if index < len(new) else dict.fromkeys(_WIDTHS))

    def change(self, row: Row, values: dict[str, Value]) -> None:
        for header, value in values.items():
            if value != row.cells.get(header):
                self.clear.append(cell_box(row.number, self.columns[header]))
                style = Style(align="left", number="@" if isinstance(value, str) else None)
                if value is not None:
                    self.sheet.put(row.number, self.columns[header], [value], style)

    def relink(self, prefix: str, links: dict[str, str]) -> None:
        self.sheet.names = {n: formula for n, formula in self.sheet.names.items() if not n.startswith(prefix)} | links

    def edit(self) -> Edit:
        self.sheet.names[_MARK] = '"models"'
        return Edit(self.sheet, self.clear)
