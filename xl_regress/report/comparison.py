"""Models side by side, with what the comparison shows in words."""

from collections.abc import Callable

from xl_regress.data.design import DesignColumn
from xl_regress.model.best_rate import BestRate
from xl_regress.model.checks import why_no_residual_checks
from xl_regress.model.comparison import Comparison, Nested, aicc, leave_one_out
from xl_regress.model.findings import Findings
from xl_regress.model.fitted import Model
from xl_regress.report.notes import left_out_line, model_line
from xl_regress.report.numbers import Entry, counted, figure, joined, p_value
from xl_regress.report.page import NOTE, Page
from xl_regress.report.sheet import Sheet
from xl_regress.report.tables import Table, limit_labels, optimum_cells
from xl_regress.report.watch import add_watch
from xl_regress.report.workings import Workings

_CLOSE = 2  # an AICc within this of the lowest fits about as well


def descriptions(result: Comparison) -> list[str]:
    return [
        f"Model {number}: {model_line(data, entry.spec)}."
        + ("" if isinstance(entry.result, Findings) else f" Not fitted. {entry.result}")
        for number, (entry, data) in enumerate(zip(result.entries, result.datasets, strict=True), 1)
    ]


def _warnings(found: Findings) -> str:
    kinds = ", ".join(check.fault.value for check in found.warnings)
    return kinds or ("not checked" if why_no_residual_checks(found.model) else "none")


def comparison_table(result: Comparison) -> Table:
    def adjusted(model: Model) -> Entry:
        """A line with no intercept measures R² from zero, which does not compare with the usual one."""
        mixed = len({other.has_level for other in result.models.values()}) > 1
        return "not comparable" if mixed and not model.has_level else model.summary.adj_r_squared

    def row(label: str, read: Callable[[Findings], Entry]) -> list[Entry]:
        return [label, *(read(e.result) if isinstance(e.result, Findings) else None for e in result.entries)]

    def coefficient(name: str) -> list[Entry]:
        return row(name, lambda found: next((t.coef for t in found.model.terms if t.name == name), None))

    def optimum(label: str, at: int) -> list[Entry]:
        return row(
            label,
            lambda found: (
                optimum_cells(found.optimum)[at] if isinstance(found.optimum, BestRate) else "none" if at == 3 else None
            ),
        )

    rows: list[list[Entry]] = [
        ["Kind", *(str(entry.spec.kind) for entry in result.entries)],
        *map(coefficient, dict.fromkeys(term.name for model in result.models.values() for term in model.terms)),
        row("Observations", lambda found: found.model.summary.n),
        row("Adjusted R Square", lambda found: adjusted(found.model)),
        row("AICc", lambda found: aicc(found.model)),
        row("Leave-one-out error", lambda found: leave_one_out(found.model)),
    ]
    if any(model.estimate.pseudo_r_squared is not None for model in result.models.values()):
        rows.append(row("Pseudo R Square", lambda found: found.model.estimate.pseudo_r_squared))
    spec = result.entries[0].spec
    if spec.price_ratio is not None:
        labels = [
            "Best rate",
            *(f"Best rate: {limit.lower()}" for limit in limit_labels(spec.confidence)),
            "Best rate: status",
        ]
        rows += map(optimum, labels, range(4))
    rows.append(row("Warnings", _warnings))
    header = ["", *(f"Model {number}" for number in range(1, len(result.entries) + 1))]
    return Table("Side by side", header, rows, "Lower is better for AICc and for the leave-one-out error.")


def _term_name(small: Model, column: DesignColumn) -> str:
    if len(column.parts) > 1 or column.parts[0].level is None:
        return column.name
    name = column.parts[0].factor.column
    return f"category({name})" if name in small.data.x else name


def _earned(result: Comparison, test: Nested) -> str:
    small, large = result.models[test.smaller], result.models[test.larger]
    known = set(small.design.names)
    added = [_term_name(small, column) for column in large.design.columns if column.parts and column.name not in known]
    verdict = "earns its place" if test.p < 1 - large.spec.confidence else "does not clearly earn its place"
    terms = joined(list(dict.fromkeys(added))) or "an intercept"
    return (
        f"Adding {terms} {verdict}: model {test.larger + 1} against model "
        f"{test.smaller + 1} gives F = {figure(test.f, 4)} on {test.df[0]} and {test.df[1]} degrees of freedom, "
        f"{p_value(test.p)}."
    )


def close_to_best(result: Comparison) -> list[int]:
    """The positions of the models that fit about as well as the best, best first. Empty if none can be ranked."""
    scores = {at: score for at, model in result.models.items() if isinstance(score := aicc(model), float)}
    if not result.same_y or len(scores) < 2:
        return []
    return sorted((at for at in scores if scores[at] <= min(scores.values()) + _CLOSE), key=scores.__getitem__)


def _ranking(result: Comparison) -> list[str]:
    if not result.same_y:
        return ["These models have different y, so they are not ranked: their statistics are on different scales."]
    if not (close := [at + 1 for at in close_to_best(result)]):
        return ["These models are not ranked: fewer than two of them have an AICc."]
    rivals = f", but model{'s' * (len(close) > 2)} {joined(close[1:])} fit{'s' * (len(close) == 2)} about as well"
    return [f"Model {close[0]} has the lowest AICc{rivals * (len(close) > 1)}."]


def _optima(result: Comparison) -> list[str]:
    found = [entry.result.optimum for entry in result.entries if isinstance(entry.result, Findings)]
    rates = [best.rate for best in found if isinstance(best, BestRate)]
    if len(rates) < 2:
        return []
    span = f"it runs from {figure(min(rates), 4)} to {figure(max(rates), 4)}"
    if max(rates) - min(rates) <= 0.15 * max(map(abs, rates)):
        return [f"The models broadly agree on the best rate: {span}."]
    return [
        f"The models disagree on the best rate: {span}. The choice of curve matters, and a good fit does not settle it."
    ]


def conclusions(result: Comparison) -> list[str]:
    word = result.datasets[0].row_word
    shared = f"All models use the same {counted(result.n, word)}. {left_out_line(result.left_out, word)}"
    return [*(_earned(result, test) for test in result.nested), *_ranking(result), *_optima(result), shared]


def comparison_sheet(name: str, result: Comparison) -> Sheet:
    sheet, count = Sheet(name), max(len(result.entries), 4)
    page = Page(sheet, (30, *[17] * count))
    page.title("Models compared")
    add_watch(Workings(sheet, count + 20), result.datasets, page.gap(), 1)
    for text in descriptions(result):
        page.text(text)
    page.table(comparison_table(result))
    page.heading("What it shows")
    *shown, rows = conclusions(result)
    for text in shown:
        page.text(text)
    page.text(rows, NOTE)
    return sheet
