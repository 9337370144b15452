"""Quantile regression: the exact minimiser of the check loss, and its standard errors."""

from dataclasses import dataclass

import numpy as np

from xl_regress.core.distributions import normal_quantile
from xl_regress.core.quantile_simplex import Array, Simplex

_FEWEST_BEYOND = 2


@dataclass(frozen=True, eq=False)
class QuantileFit:
    """The covariance of `coef` is cov_root @ cov_root.T, or None where the data is too thin to tell.

    Unless `unique`, other coefficients reach the same `objective`.
    """

    coef: Array
    cov_root: Array | None
    objective: float
    unique: bool


def fit_quantile(design: Array, y: Array, level: float, weights: Array | None = None) -> QuantileFit:
    """Minimise the sum of weight × check loss. `design` has full column rank."""
    weights = np.ones(len(y)) if weights is None else weights
    relative = weights / weights.max()
    design = np.asfortranarray(design)
    column_units, unit = _unit(design), _unit(y)
    simplex = Simplex(design / column_units, y / unit, level, relative)
    coef = simplex.solve()
    residuals = simplex.residuals(coef)
    root = _sandwich_root(simplex.q, residuals, level, relative)
    to_user = unit / column_units
    return QuantileFit(
        coef * to_user + 0.0,
        None if root is None else to_user[:, None] * (simplex.to_coef @ root),
        _loss(residuals * unit, level, weights),
        simplex.is_unique(),
    )


def quantile_loss(y: Array, level: float, weights: Array | None = None, centre: bool = True) -> float:
    """The least loss of a constant, or the loss of zero if not `centre`: the baseline of the pseudo-R²."""
    weights = np.ones(len(y)) if weights is None else weights
    if centre:
        order = np.argsort(y)
        below = np.cumsum(weights[order])
        y = y - y[order[np.searchsorted(below, level * below[-1])]]
    return _loss(y, level, weights)


def _loss(residuals: Array, level: float, weights: Array) -> float:
    return float(weights @ (residuals * (level - (residuals < 0))))


def _unit(values: Array) -> Array:
    """A power of two near the size of each column. Dividing by it loses nothing."""
    return np.asarray(np.ldexp(0.5, np.frexp(np.abs(values).max(axis=0))[1]))


def _normal_density(z: Array) -> Array:
    return np.asarray(np.exp(-z * z / 2) / np.sqrt(2 * np.pi))


def _sandwich_root(q: Array, residuals: Array, level: float, weights: Array) -> Array | None:
    """Powell's kernel sandwich with Hall and Sheather's bandwidth, as in R's summary.rq(se = "ker")."""
    n, p = q.shape
    tail = min(level, 1 - level)
    if n * tail < _FEWEST_BEYOND - 1e-9 or n < 2 * p:
        return None
    z = normal_quantile(level)
    band = (normal_quantile(0.975) ** 2 * 1.5 * _normal_density(z) ** 2 / (2 * z * z + 1) / n) ** (1 / 3)
    while band > tail:
        band /= 2
    residuals = residuals * weights
    lower, upper = np.quantile(residuals, (0.25, 0.75))
    spread = min(residuals.std(ddof=1), (upper - lower) / 1.34)
    width = (normal_quantile(level + band) - normal_quantile(level - band)) * spread
    if not width > 0:
        return None
    density = _normal_density(np.minimum(np.abs(residuals), 40 * width) / width) / width
    rows = q * weights[:, None]
    bread = rows.T @ (rows * density[:, None])
    return np.asarray(
        np.sqrt(level * (1 - level)) * np.linalg.solve(bread, np.transpose(np.linalg.qr(rows, mode="r")))
    )
