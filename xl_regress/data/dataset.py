"""The columns that a model uses, on the rows that are complete, with the rest listed."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from xl_regress.data.address import MAX_ROWS, Box, Reference
from xl_regress.data.columns import MAX_CATEGORIES, Column, categories, clipped, parse, typed
from xl_regress.data.extent import find_extent, table_columns
from xl_regress.data.grid import Floats
from xl_regress.data.locate import Located
from xl_regress.data.ranges import check_width
from xl_regress.data.strip import Strip
from xl_regress.data.terms import Factor, Term, Transform
from xl_regress.data.text import shown
from xl_regress.data.totals import summary_rows
from xl_regress.errors import DataError, UsageError
from xl_regress.spec import Spec


class LeftOut(NamedTuple):
    row: int
    reason: str


@dataclass(frozen=True)
class Dataset:
    """`at` holds each row's position in the strips. A factor's `column` is a key of `x`."""

    y: Column
    y_transform: Transform
    x: dict[str, Column]
    terms: tuple[Term, ...]
    weights: Column | None
    by: Column | None
    at: np.ndarray
    left_out: list[LeftOut]
    notes: list[str]
    unanswered: np.ndarray  # positions of the rows that have every x but no y
    grows: bool  # a row added under the data would belong to it
    groups: tuple[str, ...]  # every group of `by`, even one with no complete row

    @property
    def rows(self) -> np.ndarray:
        """The worksheet rows; or columns, for data that runs along rows."""
        return self.at + self.y.strip.first

    @property
    def row_word(self) -> str:
        return "column" if self.y.strip.grid.turned else "row"

    @property
    def y_name(self) -> str:
        return self.y_transform.around(self.y.name)

    @property
    def columns(self) -> list[Column]:
        return [column for column in (self.y, *self.x.values(), self.weights, self.by) if column]

    @property
    def address(self) -> str:
        """The rectangle around the used cells on each sheet, with their labels."""
        boxes: dict[str | None, list[Box]] = {}
        for strip in (column.strip for column in self.columns):
            cells = strip.grid.reference(strip.box._replace(top=strip.first - strip.labelled))
            boxes.setdefault(cells.sheet, []).append(cells.box)
        return ", ".join(str(Reference(sheet, Box.around(parts))) for sheet, parts in boxes.items())

    def take(self, rows: Any) -> "Dataset":
        def part(column: Column | None) -> Column | None:
            return column and column.take(rows)

        x = {name: column.take(rows) for name, column in self.x.items()}
        return replace(self, y=self.y.take(rows), x=x, weights=part(self.weights), by=part(self.by), at=self.at[rows])


def _single(located: Located, text: str, what: str, allowed: tuple[Transform, ...]) -> tuple[Strip, Transform]:
    factor, *more = located.terms[text]
    strips = located.strips[factor.column]
    if more or len(strips) > 1 or factor.power > 1 or factor.transform not in (Transform.NONE, *allowed):
        forms = ", or log() or sqrt() of one" if Transform.LOG in allowed else ""
        raise UsageError(f'{what} must be one column{forms}, not "{text}".')
    return strips[0], factor.transform


def _identity(strip: Strip) -> tuple[object, ...]:
    return strip.grid.sheet or id(strip.grid), strip.grid.turned, strip.column, strip.first


def _predictors(located: Located, spec: Spec) -> tuple[dict[str, tuple[Strip, bool]], tuple[Term, ...]]:
    """Each predictor's strip under a unique name, and whether it must be categories; and the terms."""
    names: dict[tuple[object, ...], str] = {}
    found: dict[str, tuple[Strip, bool]] = {}

    def named(factor: Factor, strip: Strip) -> Factor:
        forced = factor.transform is Transform.CATEGORY
        identity = (*_identity(strip), forced)
        if identity not in names:
            name, copy = strip.name, 1
            while name in found:
                copy += 1
                name = f"{strip.name} ({copy})"
            names[identity], found[name] = name, (replace(strip, name=name), forced)
        return Factor(names[identity], Transform.NONE if forced else factor.transform, factor.power)

    terms: list[Term] = []
    for text in spec.x:
        choices = [[named(f, strip) for strip in located.strips[f.column]] for f in located.terms[text]]
        check_width(len(terms) + int(np.prod([len(choice) for choice in choices], dtype=float)))
        terms += product(*choices)
    return found, tuple(terms)


def stop_at_uncalculated(strips: list[Strip], to_the_end: bool) -> None:
    for strip in strips:
        cells = strip.grid.reference(strip.box._replace(bottom=MAX_ROWS) if to_the_end else strip.box).box
        if formula := next((box for box in strip.grid.uncalculated() if box.meets(cells)), None):
            raise DataError(
                f"{Reference(strip.grid.sheet, formula)} holds a formula with no stored value. "
                "Open the file in Excel and save it, then try again."
            )


def read_dataset(located: Located, spec: Spec) -> Dataset:
    y, y_transform = _single(located, spec.y, "y", (Transform.LOG, Transform.SQRT))
    predictors, terms = _predictors(located, spec)
    for strip, _ in predictors.values():
        if _identity(strip) == _identity(y):
            raise DataError(f'"{y.name}" is y, so it cannot also be an x column.')
    strips = [y, *(strip for strip, _ in predictors.values())]
    # For each strip: the role that needs numbers, or whether it is read as categories.
    roles: list[str | bool] = ["y", *(forced for _, forced in predictors.values())]
    if spec.weights:
        strips.append(_single(located, spec.weights, "The weights", ())[0])
        roles.append("weights")
    if spec.by:
        strips.append(_single(located, spec.by, "The grouping", (Transform.CATEGORY,))[0])
        roles.append(True)
    if y.box.bottom > MAX_ROWS:
        raise DataError(f"The data has {y.box.bottom:,} rows with its header. The limit is {MAX_ROWS:,}.", "#NUM!")

    extent = find_extent(strips, located.open_ended)
    if extent.cut_short:
        strips = [strip.cut(0, extent.stop) for strip in strips]
    stop_at_uncalculated(strips, located.open_ended and not extent.cut_short)
    if (extent.start, extent.stop) != (0, strips[0].count):
        strips = [strip.cut(extent.start, extent.stop) for strip in strips]
    if not strips[0].count:
        raise DataError(f'There is no data under "{y.name}".', "#N/A")
    parsed = parse(strips)
    numeric = [
        p.numbers for p, role in zip(parsed, roles, strict=True) if role is not True and not np.isnan(p.numbers).all()
    ]
    reasons = summary_rows(strips, numeric) if numeric else {}
    live = np.ones(strips[0].count, bool)
    live[list(reasons)] = False
    columns = []
    for index, (cells, role, unit) in enumerate(zip(parsed, roles, extent.units, strict=True)):
        if role is True:
            column = categories(cells, live, None if spec.by and index == len(roles) - 1 else MAX_CATEGORIES)
        else:
            column = typed(cells, live, role or None)
        columns.append(replace(column, unit=unit) if unit else column)

    gaps = np.array([np.isnan(column.values) for column in columns]) & live
    reasons |= _missing(columns, gaps)
    keep = live & ~gaps.any(axis=0)
    by = columns.pop() if spec.by else None
    weights = columns.pop() if spec.weights else None
    if weights:
        reasons |= dict.fromkeys(_zero_weights(weights, keep), f"{weights.name} is 0")
        keep &= weights.values != 0
    if not keep.any():
        empty = next((column for column in columns if np.isnan(column.values[live]).all()), None)
        why = f'"{empty.name}" has no values' if empty else "Every row lacks a value that the model needs"
        raise DataError(f"{why}, so there is nothing to fit.", "#N/A")
    data = Dataset(
        y=columns[0],
        y_transform=y_transform,
        x=dict(zip(predictors, columns[1:], strict=True)),
        terms=terms,
        weights=weights,
        by=by,
        at=np.arange(len(keep)),
        left_out=[LeftOut(strips[0].first + index, reasons[index]) for index in sorted(reasons)],
        notes=extent.notes + [column.note for column in (*columns, by) if column and column.note],
        unanswered=np.flatnonzero(gaps[0] & ~gaps[1 : len(columns)].any(axis=0)),
        grows=located.grows,
        groups=(by and by.levels) or (),
    )
    return data if keep.all() else data.take(keep)


def _zero_weights(weights: Column, keep: np.ndarray) -> list[int]:
    values: Floats = np.where(keep, weights.values, 1.0)
    if values.min() < 0:
        at = int((values < 0).argmax())
        raise DataError(
            f"{weights.strip.place(at)} holds {shown(values[at])}, but a weight cannot be negative.", "#NUM!"
        )
    return np.flatnonzero(values == 0).tolist()


def _blank_words(strip: Strip) -> dict[int, str]:
    """Why cells that show a value are blank, by position."""
    boxes = (box.T if strip.grid.turned else box for box in strip.grid.merged())
    return {
        row - strip.first: "blank (a merged cell's value is in its first cell only)"
        for box in boxes
        if box.meets(strip.box)
        for row in range(box.top + (box.left == strip.column), min(box.bottom, strip.box.bottom) + 1)
    }


def _missing(columns: list[Column], gaps: np.ndarray) -> dict[int, str]:
    """A reason for each row with a gap. A row that is empty across the table is no row at all."""
    if not gaps.any():
        return {}
    strips = [column.strip for column in columns]
    y = strips[0]
    real = np.logical_or.reduce([strip.filled for strip in strips])
    if not real.all():
        for column in table_columns(strips):
            real |= Strip(y.grid, column, y.first, y.count, "").filled
    reasons: dict[int, str] = {}
    blanks = list(map(_blank_words, strips))
    for index in np.flatnonzero(gaps.any(axis=0) & real).tolist():
        lacking = np.flatnonzero(gaps[:, index]).tolist()
        parts = [
            f"{strips[at].name} is {clipped(strips[at].value(index)) or blanks[at].get(index, 'blank')}"
            for at in lacking[:3]
        ]
        reasons[index] = ", ".join(parts) + (f" and {len(lacking) - 3} more are missing" if len(lacking) > 3 else "")
    return reasons
