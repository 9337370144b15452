"""Standard errors, tests and limits. A statistic that is undefined carries its reason."""

from typing import NamedTuple

import numpy as np

from xl_regress.core.basis import squared_lengths, triangle_of, weighted
from xl_regress.core.distributions import f_p, t_critical, t_p
from xl_regress.core.least_squares import Solution, lengths
from xl_regress.core.twofold import Floats

FULL_LEVERAGE = 1 - 1e-10
ROUNDING = 1e-12  # a robust standard error this far below the others belongs to rows that are fitted exactly


class Undefined(NamedTuple):
    """Why a statistic has no value, and the Excel error that stands in its cell."""

    reason: str
    code: str = "#NUM!"


Stat = float | Undefined

EXACT_FIT = Undefined("the fit is exact, so there is no scatter to test against")
NO_SPARE_ROWS = Undefined("there are only as many rows as coefficients, so the scatter cannot be measured")
CONSTANT_Y = Undefined("y never varies", "#DIV/0!")
LONE_ROW = Undefined("one row alone decides a coefficient, so robust standard errors cannot be computed")


class Term(NamedTuple):
    name: str
    coef: Stat
    se: Stat
    t: Stat
    p: Stat
    lower: Stat
    upper: Stat

    def limits(self, confidence: float, df: int) -> tuple[Stat, Stat]:
        if isinstance(self.coef, Undefined) or isinstance(self.se, Undefined):
            return self.se, self.se
        margin = t_critical(confidence, df) * self.se
        return self.coef - margin, self.coef + margin


class Summary(NamedTuple):
    n: int
    df_model: int
    df_residual: int
    ss_model: Stat
    ss_residual: Stat
    ss_total: Stat
    r_squared: Stat
    adj_r_squared: Stat
    residual_se: Stat
    f: Stat
    f_p: Stat


def term_table(
    names: list[str], coef: Floats, root: Floats, spread: Floats | Undefined, df: int, confidence: float
) -> list[Term]:
    """The covariance of `coef` is `(root @ spread) @ (root @ spread).T`."""
    if isinstance(spread, Undefined):
        return [Term(name, b, *[spread] * 5) for name, b in zip(names, coef.tolist(), strict=True)]
    se = lengths(root @ spread)
    se[se < ROUNDING * lengths(root) * np.abs(spread).max()] = 0
    t = coef / np.where(se > 0, se, 1)
    margin = t_critical(confidence, df) * se
    rows = np.array([coef, se, t, t_p(t, df), coef - margin, coef + margin]).T.tolist()
    terms = [Term(name, *row) for name, row in zip(names, rows, strict=True)]
    return [term if term.se else term._replace(t=EXACT_FIT, p=EXACT_FIT) for term in terms]


def classical_spread(sse: float, df: int, rank: int) -> Floats | Undefined:
    """The root of the effects' covariance, when every row scatters alike."""
    return np.eye(rank) * (sse / df) ** 0.5 if df else NO_SPARE_ROWS


def robust_spread(coordinates: Floats, residuals: Floats, weights: Floats | None) -> Floats | Undefined:
    """The same by HC3, which lets each row scatter in its own way."""
    leverage = weighted(squared_lengths(coordinates), weights)
    if leverage.max() > FULL_LEVERAGE:
        return LONE_ROW
    return triangle_of((coordinates * (weighted(residuals, weights) / (1 - leverage))).T).T


def variance_table(n: int, rank: int, intercept: bool, ss_model: float, sse: float) -> Summary:
    """Without an intercept the sums of squares are about zero, as in R and LINEST."""
    df_model, df, total = rank - intercept, n - rank, ss_model + sse
    r_squared = ss_model / total if total else CONSTANT_Y
    if not df:
        return Summary(n, df_model, df, ss_model, sse, total, r_squared, *[NO_SPARE_ROWS] * 4)
    adjusted = 1 - sse / total * (n - intercept) / df if total else CONSTANT_Y
    f = ss_model / df_model / (sse / df) if sse else EXACT_FIT
    p = f if isinstance(f, Undefined) else float(f_p(f, df_model, df))
    return Summary(n, df_model, df, ss_model, sse, total, r_squared, adjusted, (sse / df) ** 0.5, f, p)


def linear_summary(solution: Solution, intercept: bool) -> Summary:
    effects = solution.effects[intercept:]
    ss_model = float(effects @ effects) if solution.coef[intercept:].any() else 0.0
    return variance_table(len(solution.residuals), len(solution.coef), intercept, ss_model, solution.sse)


def wald(effects: Floats, spread: Floats) -> tuple[float, int]:
    """The F statistic for all the effects being 0, and the rank of their covariance, `spread @ spread.T`."""
    standard, _, rank, _ = np.linalg.lstsq(spread, effects)
    return float(standard @ standard) / len(effects), int(rank)


def with_wald_test(summary: Summary, effects: Floats, spread: Floats | Undefined) -> Summary:
    """The summary with its F test made from a robust covariance."""
    if isinstance(summary.f, Undefined):
        return summary
    if isinstance(spread, Undefined):
        return summary._replace(f=spread, f_p=spread)
    tested = slice(len(effects) - summary.df_model, None)
    f, rank = wald(effects[tested], spread[tested])
    if rank < summary.df_model:
        return summary._replace(f=EXACT_FIT, f_p=EXACT_FIT)
    return summary._replace(f=f, f_p=float(f_p(f, summary.df_model, summary.df_residual)))
