"""Several models, fitted to the rows that they all share."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from xl_regress.core.distributions import f_p
from xl_regress.core.inference import EXACT_FIT, FULL_LEVERAGE, Stat, Undefined, wald
from xl_regress.data.dataset import Dataset, LeftOut
from xl_regress.errors import DataError, FitError, RegressError
from xl_regress.model.findings import Findings, attempt
from xl_regress.model.fitted import Model
from xl_regress.model.fitting import NOT_FOR_QUANTILES
from xl_regress.spec import Family, Spec


class Entry(NamedTuple):
    spec: Spec
    result: Findings | RegressError


class Nested(NamedTuple):
    """The F test of the larger model against the smaller, by their positions."""

    smaller: int
    larger: int
    f: float
    df: tuple[int, int]
    p: float


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]
    datasets: list[Dataset]
    n: int
    left_out: list[LeftOut]
    nested: list[Nested]

    @property
    def models(self) -> dict[int, Model]:
        return {at: result.model for at, (_, result) in enumerate(self.entries) if isinstance(result, Findings)}

    @property
    def same_y(self) -> bool:
        first, *rest = self.models.values()
        return all(np.array_equal(first.y, other.y) for other in rest)


def aicc(model: Model) -> Stat:
    """R's AIC, which counts the scatter as a parameter, with the small-sample correction."""
    n, sse, count = model.summary.n, model.summary.ss_residual, len(model.estimate.coef) + 1
    if isinstance(sse, Undefined):
        return sse
    if not sse or n <= count + 1:
        return Undefined("there are too few rows") if sse else EXACT_FIT
    weighting = 0 if model.weights is None else np.log(model.weights).sum()
    return float(n * (np.log(2 * np.pi * sse / n) + 1) - weighting + 2 * count * n / (n - count - 1))


def leave_one_out(model: Model) -> Stat:
    """The root mean square miss when each row is predicted from the others; linearised for a curve."""
    if model.family is Family.QUANTILE:
        return NOT_FOR_QUANTILES
    leverage = model.influence.leverage
    if leverage.max() > FULL_LEVERAGE:
        return Undefined("one row alone decides a coefficient")
    return float(np.average((model.estimate.residuals / (1 - leverage)) ** 2, weights=model.weights) ** 0.5)


def _nested(models: dict[int, Model]) -> list[Nested]:
    """Each model against the largest ones within it. Nesting is judged on the columns, not their names."""
    linear = {at: model for at, model in models.items() if model.family is Family.POLYNOMIAL}

    def within(small: Model, large: Model) -> bool:
        rank = len(small.coordinates)
        if rank >= len(large.coordinates) or not np.array_equal(small.y, large.y):
            return False
        return bool(rank - ((small.coordinates @ large.coordinates.T) ** 2).sum() < 1e-11 * rank)

    pairs = [(a, b) for b in linear for a in linear if within(linear[a], linear[b])]
    tests = []
    for a, b in pairs:
        large, spread = linear[b], linear[b].estimate.spread
        if (
            isinstance(spread, Undefined)
            or not spread.any()
            or any((a, c) in pairs and (c, b) in pairs for c in linear)
        ):
            continue
        # Wald's test of the directions that the larger model adds: the usual F, or its robust form.
        added = np.linalg.svd(linear[a].coordinates @ large.coordinates.T)[2][len(linear[a].coordinates) :]
        f, _ = wald(added @ large.estimate.effects, added @ spread)
        df = len(added), large.summary.df_residual
        tests.append(Nested(a, b, f, df, float(f_p(f, *df))))
    return tests


def compare(datasets: list[Dataset], specs: list[Spec]) -> Comparison:
    if len({(data.y.strip.grid.sheet, data.y.strip.grid.turned) for data in datasets}) > 1:
        raise DataError("These models read different sheets, so they share no rows. Choose one with --sheet.")
    shared = reduce(np.intersect1d, (data.rows for data in datasets))
    if not len(shared):
        raise DataError("No row has every value that these models need.", "#N/A")
    left_out = sorted({gap.row: gap for data in datasets for gap in data.left_out}.values())
    entries = []
    for data, spec in zip(datasets, specs, strict=True):
        rows = replace(data.take(np.isin(data.rows, shared)), left_out=left_out)
        result = attempt(rows, replace(spec, price_ratio=None))
        # With the ratio put back, a model that has no optimum says so and is still compared.
        entries.append(
            Entry(spec, Findings(replace(result.model, spec=spec)) if isinstance(result, Findings) else result)
        )
    comparison = Comparison(entries, datasets, len(shared), left_out, [])
    if not comparison.models:
        raise FitError(f"None of the models can be fitted. {entries[0].result}")
    return replace(comparison, nested=_nested(comparison.models))
