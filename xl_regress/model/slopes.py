"""How the slopes change without a row, or without the other predictors."""

from typing import NamedTuple

import numpy as np

from xl_regress.core.inference import FULL_LEVERAGE, LONE_ROW, Stat, Undefined
from xl_regress.core.least_squares import lengths
from xl_regress.core.twofold import Floats
from xl_regress.data.design import DesignColumn
from xl_regress.model.checks import pull, why_no_residual_checks
from xl_regress.model.fitted import Model
from xl_regress.spec import Family

_DECIDES = Undefined("this row alone decides a coefficient", LONE_ROW.code)
_REST_EXACT = Undefined("the other rows fit exactly")


class RowEffect(NamedTuple):
    """A row's influence, and the coefficient that moves most without it."""

    row: int
    leverage: float
    studentised: Stat
    cook: Stat
    term: str
    coef: float
    without: Stat


def rows_that_matter(model: Model, flagged: list[int], most: int = 5) -> list[RowEffect]:
    """The flagged rows, then those with the largest Cook's distance."""
    if why_no_residual_checks(model):
        return []
    fit, (leverage, studentised, cook), size = model.estimate, model.influence, pull(model)
    top = np.argpartition(-size, min(most, len(size) - 1))[:most]
    chosen = list(dict.fromkeys([*flagged[: 2 * most], *top[np.argsort(-size[top], kind="stable")].tolist()]))
    first = int(model.has_intercept)
    residuals, scale = model.scaled(fit.residuals), lengths(fit.root)
    effects = []
    for at in chosen[: max(most, min(len(flagged), 2 * most))]:
        direction = fit.root @ model.coordinates[:, at]
        moved = first + int(np.abs(direction / scale)[first:].argmax())
        name, coef, row = fit.names[fit.basis.kept[moved]], float(fit.coef[moved]), int(model.data.rows[at])
        if leverage[at] > FULL_LEVERAGE:
            effects.append(RowEffect(row, 1.0, _DECIDES, _DECIDES, name, coef, _DECIDES))
            continue
        t = _REST_EXACT if np.isnan(studentised[at]) else float(studentised[at])
        without = coef - float(direction[moved] * residuals[at] / (1 - leverage[at]))
        effects.append(RowEffect(row, float(leverage[at]), t, float(cook[at]), name, coef, without))
    return effects


class Alone(NamedTuple):
    """A predictor's slope by itself and in the full model, on the same rows."""

    name: str
    alone: float
    full: float
    moves: bool


class Overlap(NamedTuple):
    names: list[str]  # y, then each plain numeric term
    correlations: Floats
    slopes: list[Alone]


def is_plain(model: Model, column: DesignColumn) -> bool:
    """Whether the column is the only one that involves its numeric predictor."""
    return column.is_simple and model.uses[column.parts[0].factor.column] == 1


def overlap(model: Model) -> Overlap | None:
    fit, columns = model.estimate, model.design.columns
    plain = [index for index in fit.basis.kept if not fit.curve and is_plain(model, columns[index])]
    if len(model.data.x) < 2 or not plain or model.family is not Family.POLYNOMIAL or not model.summary.ss_total:
        return None
    values = np.array([model.y, *fit.columns.high[plain]])
    values -= (means := np.average(values, axis=1, weights=model.weights))[:, None]
    values = model.scaled(values)
    gram, count = values @ values.T, len(model.y) if model.weights is None else model.weights.sum()
    sums = gram if model.spec.intercept else gram + count * np.outer(means, means)
    spread = np.sqrt(gram.diagonal())
    if not spread.all():
        return None
    slopes = []
    for position, index in enumerate(plain, 1):
        term, alone = model.terms[index], float(sums[0, position] / sums[position, position])
        assert isinstance(term.coef, float)
        change = abs(alone - term.coef)
        # Large against the slope, against its uncertainty, and against y's spread.
        moves = (
            change > 0.2 * max(abs(alone), abs(term.coef))
            and change > (term.se if isinstance(term.se, float) else 0)
            and change * spread[position] > 0.1 * spread[0]
        )
        slopes.append(Alone(term.name, alone, term.coef, bool(moves)))
    names = [model.data.y_name, *(columns[index].name for index in plain)]
    return Overlap(names, np.round(gram / spread / spread[:, None], 14), slopes)
