"""Curves and quantiles on seeded random data: python tests/benchmarks/curve_search.py [PART ...]

search    our sum of squares against that of scipy's curve_fit, started from the true parameters
coverage  how often 95% intervals hold the true best rate, or the true quantile slope
speed     milliseconds for a fit and for a best rate
"""

import sys
import timeit
import warnings
from collections import Counter
from contextlib import suppress
from functools import partial

import numpy as np
from scipy import optimize, special, stats

from xl_regress.core.curves import fit_curve
from xl_regress.core.optimum import curve_optimum, quadratic_optimum
from xl_regress.core.quantile import fit_quantile
from xl_regress.errors import FitError

# Each curve's equation, and the ranges that its parameters are drawn from, for x from 0 to 200.
CURVES = {
    "linear-plateau": (lambda x, p, s, j: p + s * np.minimum(x - j, 0), [(80, 120), (0.2, 0.6), (50, 170)]),
    "quadratic-plateau": (
        lambda x, p, c, j: p + c * np.minimum(x - j, 0) ** 2,
        [(80, 120), (-0.004, -0.001), (70, 190)],
    ),
    "mitscherlich": (lambda x, p, g, k: p - g * np.exp(-k * x), [(80, 120), (30, 70), (0.005, 0.04)]),
    "michaelis-menten": (lambda x, p, h: p * x / (h + x), [(80, 120), (10, 150)]),
    "logistic": (lambda x, p, k, m: p * special.expit(k * (x - m)), [(80, 120), (0.02, 0.1), (30, 150)]),
    "exponential": (lambda x, a, k: a * np.exp(k * x), [(5, 50), (-0.02, 0.02)]),
    "power": (lambda x, a, b: a * x**b, [(1, 10), (0.2, 2)]),
}
RATES = np.repeat(np.linspace(0, 200, 8), 4)


def typical(name):
    return np.mean(CURVES[name][1], axis=1)


def random_trial(name, seed):
    """From 6 to 1,000 rows, at set or scattered rates, with noise of 1% to 30% of the response."""
    rng = np.random.default_rng(seed)
    equation, ranges = CURVES[name]
    truth = rng.uniform(*np.transpose(ranges))
    if seed % 2:
        x = np.repeat(np.linspace(0, 200, rng.integers(6, 10)), rng.integers(1, 5))
    else:
        x = rng.uniform(0, 200, rng.choice([10, 20, 50, 200, 1000]))
    mean = equation(x, *truth)
    return x, mean + np.ptp(mean) * 0.01 * 30 ** rng.random() * rng.normal(size=len(x)), truth


def contest(name, seed):
    """How our fit compares with curve_fit's: "better", "equal", "worse" or "refused"."""
    x, y, truth = random_trial(name, seed)
    equation = CURVES[name][0]
    try:
        ours = np.sum((y - fit_curve(name, x, y).value(x)) ** 2)
    except FitError:
        return "refused"
    with warnings.catch_warnings(action="ignore"):
        theirs = np.sum((y - equation(x, *optimize.curve_fit(equation, x, y, truth, maxfev=20000)[0])) ** 2)
    return "worse" if ours > theirs * (1 + 1e-9) else "better" if ours < theirs * (1 - 1e-6) else "equal"


def holds(optimum, rate):
    return (optimum.lower is None or optimum.lower <= rate) and (optimum.upper is None or rate <= optimum.upper)


def curve_coverage(name, sets):
    """On 8 rates in 4 blocks, with noise of 10% of the response, at a price that makes 110 the best rate."""
    equation, truth = CURVES[name][0], {"power": (5, 0.5), "logistic": (100, 0.04, 40)}.get(name, typical(name))
    ratio = (equation(110.001, *truth) - equation(109.999, *truth)) / 0.002
    t = stats.t.ppf(0.975, len(RATES) - len(truth))
    mean, rng, hits = equation(RATES, *truth), np.random.default_rng(0), []
    for _ in range(sets):
        y = mean + 0.1 * np.ptp(mean) * rng.normal(size=len(RATES))
        with suppress(FitError):
            hits.append(holds(curve_optimum(fit_curve(name, RATES, y), RATES, y, None, ratio, t), 110))
    return hits


def fieller(x, y, ratio, confidence):
    coef, cov = np.polyfit(x, y, 2, cov=True)
    return quadratic_optimum(coef[1], coef[0], cov[1::-1, 1::-1], stats.t.isf(0.5 - confidence / 2, len(x) - 3), ratio)


def quadratic_coverage(sets):
    rng = np.random.default_rng(0)
    trials = 50 + 0.5 * RATES - 0.0015 * RATES**2 + 4 * rng.normal(size=(sets, len(RATES)))
    return [holds(fieller(RATES, y, 0.17, 0.95), 110) for y in trials]


def quantile_coverage(rows, level, sets):
    """For the slope, where the spread triples from one end of x to the other."""
    rng, hits = np.random.default_rng(0), []
    for _ in range(sets):
        x = rng.uniform(0, 2, rows)
        fit = fit_quantile(np.column_stack((np.ones(rows), x)), x + (1 + x) * rng.normal(size=rows), level)
        error = fit.coef[1] - 1 - special.ndtri(level)
        hits.append(abs(error) <= special.stdtrit(rows - 2, 0.975) * np.linalg.norm(fit.cov_root[1]))
    return hits


def search():
    for name in CURVES:
        counts = Counter(contest(name, seed) for seed in range(500))
        print(f"{name:18}", *(f"{key} {counts[key]:3}" for key in ("worse", "equal", "better", "refused")))


def coverage():
    print(f"quadratic          {np.mean(quadratic_coverage(1000)):.1%} of 1000")
    for name in CURVES:
        if name != "exponential":
            hits = curve_coverage(name, 1000)
            print(f"{name:18} {np.mean(hits):.1%} of {len(hits)}")
    for level in (0.1, 0.5):
        shares = (f"{n} rows {np.mean(quantile_coverage(n, level, 1000)):.1%}" for n in (30, 100, 1000))
        print(f"quantile {level}      ", *shares)


def milliseconds(call, *arguments):
    return 1000 * min(timeit.repeat(partial(call, *arguments), number=1, repeat=5))


def speed():
    rng = np.random.default_rng(0)
    for name, (equation, _) in CURVES.items():
        truth = {"power": (5, 0.5), "exponential": (-50, -0.01)}.get(name, typical(name))
        for rows in (20, 100_000):
            x = rng.uniform(0, 200, rows)
            y = equation(x, *truth) + rng.normal(size=rows)
            best = milliseconds(curve_optimum, fit_curve(name, x, y), x, y, None, 0.1, 2.0)
            print(f"{name:18} {rows:6} rows: fit {milliseconds(fit_curve, name, x, y):.1f}, best rate {best:.1f}")


if __name__ == "__main__":
    parts = {"search": search, "coverage": coverage, "speed": speed}
    for part in sys.argv[1:] or ["search"]:
        parts[part]()
