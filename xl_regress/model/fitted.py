"""A fitted model of any kind, and its three tables: per term, per model and per row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from xl_regress.core import diagnostics
from xl_regress.core.basis import Basis, weighted
from xl_regress.core.inference import Summary, Term, Undefined, term_table
from xl_regress.core.twofold import Floats, Twofold
from xl_regress.data.dataset import Dataset
from xl_regress.data.design import Design
from xl_regress.model import matrix
from xl_regress.model.support import Support, find_support
from xl_regress.spec import Family, Spec

if TYPE_CHECKING:
    from xl_regress.core.curves import CurveFit


@dataclass(frozen=True)
class Estimate:
    """Every kind of fit is described in an orthonormal basis: of its columns, or of a curve's gradient.

    `coef` and `root`'s rows belong to `basis.kept`. A small change in `effects` moves `coef` by `root`
    times it, and the covariance of `effects` is `spread @ spread.T`.
    """

    names: list[str]
    columns: Twofold
    basis: Basis
    coef: Floats
    root: Floats
    effects: Floats
    spread: Floats | Undefined
    residuals: Floats
    summary: Summary
    curve: "CurveFit | None" = None
    pseudo_r_squared: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Model:
    spec: Spec
    data: Dataset
    design: Design
    y: Floats  # after any log or square root
    estimate: Estimate

    @property
    def summary(self) -> Summary:
        return self.estimate.summary

    @property
    def family(self) -> Family:
        return self.spec.kind.family

    @property
    def has_intercept(self) -> bool:
        """Whether the first term is a constant. A curve has parameters of its own instead."""
        return self.spec.intercept and self.estimate.curve is None

    @property
    def has_level(self) -> bool:
        """Whether R² is measured from y's mean, and not from zero."""
        return self.spec.intercept or self.estimate.curve is not None

    @property
    def weights(self) -> Floats | None:
        return self.data.weights.values if self.data.weights else None

    @property
    def fitted(self) -> Floats:
        return self.y - self.estimate.residuals

    @property
    def x(self) -> dict[str, Floats]:
        return {name: column.values for name, column in self.data.x.items()}

    @cached_property
    def uses(self) -> Counter[str]:
        """How many design columns involve each predictor."""
        return Counter(name for column in self.design.columns for name in column.variables)

    @cached_property
    def terms(self) -> list[Term]:
        """A term that cannot be estimated keeps its row."""
        fit, names = self.estimate, self.estimate.names
        kept = [names[index] for index in fit.basis.kept]
        terms = term_table(kept, fit.coef, fit.root, fit.spread, self.summary.df_residual, self.spec.confidence)
        for index in sorted(fit.basis.repeats):
            terms.insert(index, Term(names[index], *[Undefined(self._why_repeats(index), "#N/A")] * 6))
        return terms

    def _why_repeats(self, index: int) -> str:
        names = [self.estimate.names[other] for other in self.estimate.basis.repeats[index].of]
        if not names:
            return "it never varies"
        more = f" and {len(names) - 6} more" if len(names) > 6 else ""
        return f"it repeats {'a combination of ' * (len(names) > 1)}{', '.join(names[:6])}{more}"

    def at(self, values: Mapping[str, Floats]) -> tuple[Floats, Floats, np.ndarray]:
        """At any points: the fit, their coordinates, and whether each depends on a term that was not estimable."""
        fit = self.estimate
        if fit.curve:
            x = matrix.build(self.design, values).high[0]
            return fit.curve.value(x), fit.basis.of(Twofold(fit.curve.gradient(x).T)), np.zeros(len(x), bool)
        columns = matrix.build(self.design, values)
        coordinates = fit.basis.of(columns)
        return fit.effects @ coordinates, coordinates, fit.basis.breaks_repeats(columns.high)

    def scaled(self, rows: Floats) -> Floats:
        """Rows times the root of any weights, which makes a weighted fit an ordinary one."""
        return weighted(rows, None if self.weights is None else np.sqrt(self.weights))

    @cached_property
    def coordinates(self) -> Floats:
        return self.scaled(self.estimate.basis.of(self.estimate.columns))

    @cached_property
    def influence(self) -> diagnostics.Influence:
        return diagnostics.influence(self.coordinates, self.scaled(self.estimate.residuals))

    @cached_property
    def standard_residuals(self) -> Floats | None:
        """The ToolPak's: each residual over the root of SSE / (n - 1). None where there is no scatter."""
        residuals = self.scaled(self.estimate.residuals)
        sse = float(residuals @ residuals)
        return residuals / (sse / (len(residuals) - 1)) ** 0.5 if sse else None

    @cached_property
    def support(self) -> Support:
        def fitted(design: Design) -> tuple[Basis, Floats] | None:
            same = design == self.design and self.weights is None
            return (self.estimate.basis, self.influence.leverage) if same else None

        return find_support(self.data.x, fitted)
