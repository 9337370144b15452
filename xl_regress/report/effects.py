"""Each predictor's association with y, in words and units."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from xl_regress.core.inference import Undefined
from xl_regress.data.columns import Column
from xl_regress.data.terms import Transform
from xl_regress.model.fitted import Model
from xl_regress.model.prediction import Interval, margins
from xl_regress.model.slopes import is_plain
from xl_regress.report.numbers import figure, joined, percent

_MOST_SENTENCES = 24


class Change(NamedTuple):
    """A change in the fit, and half the width of its interval."""

    size: float
    margin: float | None


def with_unit(number: str, unit: str) -> str:
    if unit in ("$", "€", "£", "¥"):
        return unit + number
    return f"{number} {unit}".strip()


def _size(model: Model, size: float, with_units: bool = True) -> str:
    transform, unit = model.data.y_transform, model.data.y.words[1]
    if transform is Transform.LOG:
        return f"{figure(abs(100 * math.expm1(min(size, 700))))}%"
    unit = {"%": "percentage points", "day": "days"}.get(unit, unit)
    return with_unit(figure(abs(size)), unit if with_units and transform is Transform.NONE else "")


def _associated(model: Model, change: Change | None) -> str:
    if change is None:
        return "cannot be judged, as the data does not separate it from the other terms"
    y = model.data.y_name if model.data.y_transform is Transform.SQRT else model.data.y.words[0]
    amount = f"{_size(model, change.size)} {'more' if change.size > 0 else 'less'}" if change.size else "no change in"
    if not change.margin:
        return f"is associated with {amount} {y}"
    ends = sorted((change.size - change.margin, change.size + change.margin), reverse=change.size < -change.margin)
    first, last = (_size(model, end, False) for end in ends)
    span = f"{first} to {last}" if ends[0] * ends[1] > 0 else f"{first} less to {last} more, so there may be none"
    return f"is associated with {amount} {y} ({percent(model.spec.confidence)} interval: {span})"


def _between(model: Model, name: str, start: float, end: float, fixed: dict[str, float]) -> Change | None:
    """The change in the fit from one value of a predictor to another."""
    values = {other: np.full(2, fixed.get(other, column[0])) for other, column in model.x.items()}
    fit, coordinates, unknown = model.at(values | {name: np.array([start, end])})
    if unknown[0] != unknown[1]:
        return None
    margin = margins(model, np.diff(coordinates), Interval.MEAN)
    size = float(fit[1] - fit[0]) if abs(fit[1] - fit[0]) > 1e-13 * np.abs(model.y[0]) else 0.0
    return Change(size, None if isinstance(margin, Undefined) else float(margin[0]))


def _value(column: Column, value: float) -> str:
    plain = column.levels or column.is_date
    return column.show(value) if plain else with_unit(figure(value, 6), column.words[1])


def _landmarks(column: Column) -> list[float]:
    """The lowest, a middle and the highest value in the data."""
    low, high = column.values.min(), column.values.max()
    middle = column.values[np.abs(column.values - (low + high) / 2).argmin()]
    return list(dict.fromkeys([float(low), float(middle), float(high)]))


def _slope(model: Model, index: int) -> str | None:
    """For a predictor that has one slope throughout."""
    term, factor = model.terms[index], model.design.columns[index].parts[0].factor
    if isinstance(term.coef, Undefined):
        return f"{term.name} gets no slope of its own, as {term.coef.reason}"
    name, unit = model.data.x[factor.column].words
    if factor.transform is Transform.SQRT:
        return None
    step = math.log(1.1) if factor.transform is Transform.LOG else 1
    margin = None if isinstance(term.upper, Undefined) else (term.upper - term.coef) * step
    unit = "percentage point" if unit == "%" else unit.removesuffix("s") if len(unit) > 3 and unit.isalpha() else unit
    start = f"Each 10% rise in {name}" if step != 1 else f"Each extra {with_unit('1', unit or 'unit')} of {name}"
    return f"{start} {_associated(model, Change(term.coef * step, margin))}"


def _steps(model: Model, name: str, fixed: dict[str, float], ends_only: bool) -> Iterator[str]:
    column = model.data.x[name]
    if column.levels:
        for code, level in enumerate(column.levels[1:], 1):
            change = _between(model, name, 0, code, fixed)
            yield f"compared with {column.levels[0]}, {name} {level} {_associated(model, change)}"
        return
    marks = _landmarks(column)
    pairs = [(marks[0], marks[-1])] if ends_only else zip(marks, marks[1:], strict=False)  # noqa: RUF007
    for start, end in pairs:
        going = f"going from {_value(column, start)} to {_value(column, end)} of {column.words[0]}"
        yield f"{going} {_associated(model, _between(model, name, start, end, fixed))}"


def _about(model: Model, name: str, own: list[int]) -> Iterator[str]:
    columns, x = model.design.columns, model.data.x
    if is_plain(model, columns[own[0]]) and (slope := _slope(model, own[0])):
        yield slope
        return
    partners = [other for other in x if other != name and any(other in columns[i].variables for i in own)]
    if not partners:
        if not x[name].levels:
            yield f"The slope changes along {x[name].words[0]}, so no single coefficient describes it"
        yield from (step[0].upper() + step[1:] for step in _steps(model, name, {}, False))
        return
    yield f"The association with {x[name].words[0]} depends on {joined([x[p].words[0] for p in partners])}"
    lead = x[partners[0]]
    rest = {p: 0.0 if x[p].levels else _landmarks(x[p])[-2:][0] for p in partners[1:]}
    for value in range(min(len(lead.levels), 4)) if lead.levels else (lead.values.min(), lead.values.max()):
        fixed = {partners[0]: float(value), **rest}
        where = joined([f"{x[p].words[0]} is {_value(x[p], v)}" for p, v in fixed.items()])
        yield from (f"Where {where}, {step}" for step in _steps(model, name, fixed, True))


def effect_sentences(model: Model) -> list[str]:
    x, curve = model.data.x, model.estimate.curve
    if curve:
        figures = [figure(value, 4) for value in curve.coef.tolist()]
        return [curve.meaning.format(*figures, x=model.design.names[0], y=model.data.y_name)]
    own: dict[str, list[int]] = {name: [] for name in x}
    for index, column in enumerate(model.design.columns):
        for name in column.variables:
            own[name].append(index)
    sentences: list[str] = []
    for name, indexes in own.items():
        tied = {other for index in indexes for other in model.design.columns[index].variables}
        others = [column.words[0] for other, column in x.items() if other not in tied]
        held = f", with {joined(others) if len(others) < 4 else 'the other predictors'} held fixed" * bool(others)
        for text in _about(model, name, indexes):
            if len(sentences) == _MOST_SENTENCES:
                return [*sentences, "The remaining terms are in the table of coefficients."]
            sentences.append(f"{text}{held * (' is associated with ' in text)}.")
    return sentences
