"""Whether a fit's assumptions hold. A fault must be both beyond chance and large enough to matter."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from xl_regress.core import diagnostics
from xl_regress.core.basis import find_basis
from xl_regress.core.diagnostics import Test, standardised
from xl_regress.core.distributions import t_p
from xl_regress.core.inference import EXACT_FIT, FULL_LEVERAGE
from xl_regress.core.twofold import Floats
from xl_regress.data.design import Design, DesignColumn
from xl_regress.model import matrix
from xl_regress.model.fitted import Model
from xl_regress.spec import Family

# Each check's chance of a false alarm, shared among its tests. Together they stay under one in ten.
_CHANCE = 0.01
_OUTLIER_CHANCE = 0.02
MOST_INFLATION = 10
_FEWEST_SPARE_ROWS = 3


class Fault(Enum):
    CURVATURE = "curvature"
    UNEQUAL_SPREAD = "unequal-spread"
    NON_NORMAL = "non-normal"
    DEPENDENCE = "dependence"
    OUTLIER = "outlier"
    INFLUENCE = "influence"
    COLLINEARITY = "collinearity"


class Verdict(Enum):
    FINE = "No sign"
    SLIGHT = "Too slight to matter"
    WARNING = "Warning"
    UNCHECKED = "Not checked"


class Check(NamedTuple):
    """`test.p` allows for the number of tests. `subject` is the column concerned, or why it went unchecked."""

    fault: Fault
    verdict: Verdict
    test: Test | None = None
    subject: str = ""
    rows: Sequence[int] = ()  # positions in the data, worst first


class Inflation(NamedTuple):
    name: str
    vif: float  # generalised, for several columns
    columns: int

    @property
    def each(self) -> float:
        """Comparable with the VIF of a single column."""
        return float(self.vif ** (1 / self.columns))


def _unchecked(fault: Fault, why: str) -> Check:
    return Check(fault, Verdict.UNCHECKED, subject=why)


def _judge(fault: Fault, tests: Sequence[tuple[str, Test | None]], matters: float, why_none: str) -> Check:
    """The strongest of several tests, with Bonferroni's allowance."""
    made = [(name, test) for name, test in tests if test]
    if not made:
        return _unchecked(fault, why_none)
    name, test = min(made, key=lambda pair: pair[1].p)
    test = test._replace(p=min(test.p * len(made), 1.0))
    found = Verdict.WARNING if abs(test.size) >= matters else Verdict.SLIGHT
    return Check(fault, found if test.p < _CHANCE else Verdict.FINE, test, name)


def _predictors(model: Model, centre: bool) -> tuple[list[str], Floats]:
    """The simple numeric terms, each scaled to at most 1."""
    fit, columns = model.estimate, model.design.columns
    simple = [at for at, column in enumerate(columns) if column.is_simple]
    values = (matrix.build(model.design, model.x) if fit.curve else fit.columns).high[simple]
    if centre:
        values -= values.sum(axis=1, keepdims=True) / len(model.y)
    values /= np.maximum(values.max(axis=1), -values.min(axis=1))[:, None] + 1e-300
    return [columns[at].name for at in simple], values


def _curvature(model: Model, residuals: Floats) -> Check:
    """Each numeric term's square and cube, and Ramsey's test with those of the fit."""
    shifts = model.has_intercept  # only a constant term absorbs a shift
    names, x = _predictors(model, shifts)
    bend = model.scaled(x * x)
    tests = list(zip(names, diagnostics.each_added(model.coordinates, residuals, bend), strict=True))
    bend *= x
    tests += zip(names, diagnostics.each_added(model.coordinates, residuals, bend), strict=True)
    level = standardised(model.fitted, shifts)
    powers = model.scaled(np.array([level * level, level * level * level]))
    tests.append(("", diagnostics.all_added(model.coordinates, residuals, powers)))
    return _judge(Fault.CURVATURE, tests, 0.01, "the predictors have too few distinct values to show a bend")


def _spread(model: Model, residuals: Floats) -> Check:
    """Against the fit, against all the predictors, and against their distances from the middle."""
    along = {"": standardised(model.fitted)[None]}
    if len(model.estimate.coef) > 2 and model.has_intercept:
        along["the predictors"] = (
            model.coordinates[1:] if model.weights is None else model.coordinates[1:] / model.weights**0.5
        )
    if len(x := _predictors(model, True)[1]):
        along["the distance from the middle of the data"] = np.square(x, out=x)
    tests = [(name, diagnostics.breusch_pagan(columns, residuals)) for name, columns in along.items()]
    return _judge(Fault.UNEQUAL_SPREAD, tests, 0.2, "the fit or the size of the misses never varies")


def _normality(model: Model, residuals: Floats) -> Check:
    test = diagnostics.shapiro_wilk(residuals) if len(residuals) >= 6 else None
    return _judge(Fault.NON_NORMAL, [("", test)], 0.02, "there are too few rows")


def _dependence(model: Model, residuals: Floats) -> Check:
    def in_order(values: Floats) -> bool:
        steps = np.diff(values)
        return bool((steps >= 0).all() or (steps <= 0).all())

    if in_order(model.y) and not in_order(model.fitted):
        return _unchecked(
            Fault.DEPENDENCE,
            f"{model.data.y.name} moves only one way down the rows. If they were sorted, that hides their own order. "
            "If it is a running total, the rows do depend on each other: fit its steps instead",
        )
    return _judge(Fault.DEPENDENCE, [("", diagnostics.durbin_watson(model.coordinates, residuals))], 0.15, "")


def _surprise(model: Model) -> Floats:
    """Each row's studentised residual in size; infinite where the others fit exactly."""
    leverage, studentised, _ = model.influence
    return np.where(leverage > FULL_LEVERAGE, 0, np.fmin(np.abs(studentised), np.inf))


def _worst_first(flagged: np.ndarray, size: Floats) -> list[int]:
    return flagged[np.argsort(-size[flagged], kind="stable")].tolist()


def _outlier(model: Model, residuals: Floats) -> Check:
    surprise, df, n = _surprise(model), model.summary.df_residual - 1, len(residuals)
    large = np.flatnonzero(surprise >= min(3, surprise.max()))
    p = np.minimum(n * t_p(surprise[large], df), 1)
    test = Test(float(surprise.max()), float(p.min()), float(surprise.max()) ** 2 / df)
    beyond = large[p < _OUTLIER_CHANCE]
    matter = beyond[surprise[beyond] ** 2 / df >= 0.002]  # the row's share of all the scatter
    verdict = Verdict.WARNING if len(matter) else Verdict.SLIGHT if len(beyond) else Verdict.FINE
    return Check(Fault.OUTLIER, verdict, test, rows=_worst_first(matter if len(matter) else large, surprise))


def pull(model: Model) -> Floats:
    """Cook's distance; infinite for a row that alone decides a coefficient."""
    return np.fmin(model.influence.cook, np.inf)


def _influence(model: Model, residuals: Floats) -> Check:
    """A row that moves the fit by more than its uncertainty and disagrees with the rest, or that stands alone."""
    leverage, cook = model.influence.leverage, pull(model)
    strong = np.flatnonzero((cook > 1) | (leverage > 0.9))
    disagrees = (cook[strong] > 1) & (t_p(_surprise(model)[strong], model.summary.df_residual - 1) < _CHANCE)
    alone = leverage[strong] > max(0.9, min(4 * leverage.mean(), FULL_LEVERAGE))
    rows = _worst_first(strong[disagrees | alone], cook)
    worst = rows[0] if rows else int(cook.argmax())
    test = Test(float(cook[worst]), 1.0, float(leverage[worst]))
    return Check(Fault.INFLUENCE, Verdict.WARNING if rows else Verdict.FINE, test, rows=rows or [worst])


def inflations(model: Model) -> list[Inflation]:
    """For each predictor, with its powers or categories taken together. Products are left aside."""
    fit, columns = model.estimate, model.design.columns
    own = [index for index in fit.basis.kept if not fit.curve and len(columns[index].variables) == 1]
    if len({name for index in own for name in columns[index].variables}) < 2:
        return []
    basis = fit.basis
    if not model.spec.intercept or own != basis.kept[1:]:
        columns = (DesignColumn(), *(columns[index] for index in own))
        basis = find_basis(matrix.build(Design(columns), model.x), model.weights, True)
    groups: dict[str, list[int]] = {}
    for position, index in enumerate(basis.kept[1:]):
        groups.setdefault(columns[index].parts[0].factor.column, []).append(position)
    vifs = diagnostics.inflation(basis.matrix[1:, 1:], list(groups.values()))
    return [Inflation(name, vif, len(group)) for (name, group), vif in zip(groups.items(), vifs, strict=True)]


def _collinearity(model: Model, found: list[Inflation]) -> Check:
    if repeats := model.estimate.basis.repeats:
        return Check(Fault.COLLINEARITY, Verdict.WARNING, subject=model.estimate.names[min(repeats)])
    if not found:
        return _unchecked(Fault.COLLINEARITY, "there is one predictor")
    worst = max(found, key=lambda item: item.each)
    verdict = Verdict.WARNING if worst.each > MOST_INFLATION else Verdict.FINE
    return Check(Fault.COLLINEARITY, verdict, Test(worst.each, 1.0, worst.each), worst.name)


def why_no_residual_checks(model: Model) -> str | None:
    if model.family is Family.QUANTILE:
        return "these checks are for least squares, not quantile models"
    if model.summary.df_residual < _FEWEST_SPARE_ROWS:
        return "there are too few rows"
    return None if model.summary.ss_residual else EXACT_FIT.reason


def run_checks(model: Model, vifs: list[Inflation]) -> list[Check]:
    """One check for each Fault, in order."""
    if why := why_no_residual_checks(model):
        checks = [_unchecked(fault, why) for fault in list(Fault)[:-1]]
    else:
        residuals = model.scaled(model.estimate.residuals)
        residuals = residuals / np.abs(residuals).max()
        checks = [c(model, residuals) for c in (_curvature, _spread, _normality, _dependence, _outlier, _influence)]
    return [*checks, _collinearity(model, vifs)]
