"""What was fitted, to which rows, and anything that changes how the numbers read."""

from collections.abc import Sequence

import numpy as np

from xl_regress.core.inference import Undefined
from xl_regress.data.dataset import Dataset, LeftOut
from xl_regress.model import matrix
from xl_regress.model.fitted import Model
from xl_regress.report.numbers import counted, joined
from xl_regress.spec import Family, Spec

MOST_NAMED_ROWS = 10
_MOST_REASONS = 3


def model_line(data: Dataset, spec: Spec) -> str:
    terms = ["*".join(factor.label() for factor in term) for term in data.terms]
    options = [str(spec.kind), *["no intercept"] * (not spec.intercept), *["robust"] * spec.robust]
    options += [f"weighted by {data.weights.name}"] if data.weights else []
    return f"{data.y_name} on {joined(terms, 8)}: {', '.join(options)}"


def _by_reason(left_out: Sequence[LeftOut]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, reason in left_out:
        rows.setdefault(reason, []).append(row)
    return rows


def names_every_row(left_out: Sequence[LeftOut]) -> bool:
    return len(left_out) <= MOST_NAMED_ROWS and len(_by_reason(left_out)) <= _MOST_REASONS


def left_out_line(left_out: Sequence[LeftOut], word: str = "row") -> str:
    groups = list(_by_reason(left_out).items())
    parts = [
        f"{word}{'s' * (len(rows) > 1)} {joined(rows, MOST_NAMED_ROWS)} ({reason})"
        for reason, rows in groups[:_MOST_REASONS]
    ]
    if rest := sum(len(rows) for _, rows in groups[_MOST_REASONS:]):
        parts.append(f"{counted(rest, 'other')}")
    return f"Left out: {'; '.join(parts) or 'nothing'}."


def cautions(model: Model) -> list[str]:
    """Most important first."""
    spec, data, summary, fit = model.spec, model.data, model.summary, model.estimate
    notes = [f"Not estimable: {t.name}, as {t.coef.reason}." for t in model.terms if isinstance(t.coef, Undefined)]
    notes[3:] = [f"{counted(len(notes) - 3, 'more term')} cannot be estimated."] * (len(notes) > 3)
    stats = [summary.r_squared, model.terms[fit.basis.kept[-1]].p]
    reasons = [s.reason for s in stats if isinstance(s, Undefined) and s.code != "#N/A"]
    notes += [f"Some statistics are undefined: {reason}." for reason in reasons[:1]]
    notes += [*data.notes, *fit.notes]
    if not spec.intercept and model.family is Family.POLYNOMIAL:
        notes.append("With no intercept, R Square is measured from zero: do not compare it with an ordinary one.")
    if spec.robust:
        notes.append("Standard errors, tests and limits are robust to unequal spread (HC3).")
        notes += ["The best rate's interval on a curve is not."] * bool(fit.curve and spec.price_ratio is not None)
    if data.weights:
        notes.append("Sums of squares and standard residuals are weighted.")
    if fit.curve:
        notes.append("A curve's standard errors and limits are approximate.")
    if model.family is Family.QUANTILE:
        notes.append("The pseudo R Square is Koenker and Machado's. It runs lower than an ordinary one.")
    shown = {(part.factor.column, part.level) for column in model.design.columns for part in column.parts}
    baselines = [f"{name}: {c.levels[0]}" for name, c in data.x.items() if c.levels and (name, 0) not in shown]
    notes += [f"Categories are compared with {joined(baselines)}."] * bool(baselines)
    if dates := [name for name, column in data.x.items() if column.is_date]:
        epoch = "1904, as this workbook does" if data.y.strip.grid.date1904 else "1900"
        notes.append(f"Dates count days from the start of {epoch}, so slopes on {joined(dates)} are per day.")
    return notes


def equation(model: Model) -> str:
    """With as many digits as it takes to reproduce the predictions."""
    fit = model.estimate
    columns = fit.columns if fit.curve else matrix.build(model.design.uncentred(), model.x)
    reach = np.maximum(columns.high.max(axis=1), -columns.high.min(axis=1))[fit.basis.kept]
    allowed = 1e-4 * (min(float(model.y.std()), float(np.abs(model.y).mean())) or abs(model.y[0]))
    for digits in range(4, 18):
        texts = [f"{value:.{digits}g}" for value in fit.coef.tolist()]
        if np.abs(np.array(texts, float) - fit.coef) @ reach <= allowed:
            break
    texts = [f"{float(text):.0f}" if "e+" in text and abs(float(text)) < 1e12 else text for text in texts]
    if fit.curve:
        right = fit.curve.equation.format(*texts, x=model.design.names[0])
    else:
        parts = []
        for text, index in zip(texts, fit.basis.kept, strict=True):
            column = model.design.columns[index]
            labels = zip(column.labels, column.parts, strict=True)
            parts.append(" × ".join([text, *(name if p.level is None else f"[{name}]" for name, p in labels)]))
        right = " + ".join(parts)
    for wrong, tidy in ((" + -", " - "), (" − -", " + "), (" - -", " + "), ("(--", "("), ("(−-", "(")):
        right = right.replace(wrong, tidy)
    has_levels = any(column.levels for column in model.data.x.values())
    return f"{model.data.y_name} = {right}" + ", where [ ] is 1 in that category and 0 otherwise" * has_levels
