"""One table with a row for each group."""

from xl_regress.core.inference import Undefined
from xl_regress.data.address import MAX_COLUMNS, Box
from xl_regress.errors import DataError
from xl_regress.model.findings import Findings
from xl_regress.model.groups import Groups
from xl_regress.report.main_sheet import left_out_note
from xl_regress.report.notes import model_line
from xl_regress.report.numbers import Entry, cell_value
from xl_regress.report.page import text_width
from xl_regress.report.sheet import PLAIN, Block, Sheet, Style
from xl_regress.report.tables import Table, limit_labels, optimum_cells
from xl_regress.report.toolpak import HEADER
from xl_regress.report.watch import add_watch
from xl_regress.report.workings import Workings
from xl_regress.spec import Family

_HEADER_ROW = 6


def _row(findings: Findings, brief: bool) -> dict[tuple[str, str], Entry]:
    """Cells by (section, header), since a term may be named like another column."""
    model, summary = findings.model, findings.model.summary
    lower, upper = limit_labels(model.spec.confidence)
    cells: dict[tuple[str, str], Entry] = {}
    if findings.optimum:
        labels = [("1", label) for label in ("Best rate", lower, upper, "Best rate: status")]
        cells |= zip(labels, optimum_cells(findings.optimum), strict=True)
    if model.family is Family.QUANTILE:
        cells["2", "Pseudo R Square"] = model.estimate.pseudo_r_squared
    else:
        cells["2", "R Square"] = summary.r_squared
        if not brief:
            cells["2", "Adjusted R Square"] = summary.adj_r_squared
            cells["2", "Standard Error"] = summary.residual_se
    for term in model.terms:
        cells["3", term.name] = term.coef
        if not brief:
            extras = {"Standard Error": term.se, "P-value": term.p, lower: term.lower, upper: term.upper}
            cells |= {("3", f"{term.name} {label}"): value for label, value in extras.items()}
    for number, row in enumerate(findings.predictions.rows() if findings.predictions else [], 1):
        labels = [("4", f"Prediction {number}{part}") for part in ("", f" {lower}", f" {upper}", " status")]
        cells |= zip(labels, row, strict=True)
    notes = [check.fault.value for check in findings.warnings]
    notes += dict.fromkeys(t.p.reason for t in model.terms if isinstance(t.p, Undefined))
    notes += [
        f"{name} is compared with {c.levels[0]}"
        for name, c in model.data.x.items()
        if c.levels and model.spec.intercept
    ]
    return cells | {("5", "Warnings and notes"): "; ".join(notes) or None}


def groups_table(result: Groups, brief: bool = False) -> Table:
    rows = [
        _row(group.result, brief)
        if isinstance(group.result, Findings)
        else {("5", "Warnings and notes"): f"Not fitted. {group.result}"}
        for group in result.groups
    ]
    keys = sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: key[0])
    return Table(
        f"{model_line(result.data, result.spec)}, by {result.by}",
        [result.by, "Observations", *(label for _, label in keys)],
        [[group.name, group.n, *map(row.get, keys)] for group, row in zip(result.groups, rows, strict=True)],
    )


def groups_sheet(name: str, result: Groups) -> Sheet:
    sheet, table = Sheet(name, landscape=True), groups_table(result)
    if len(table.header) > MAX_COLUMNS - 50:
        raise DataError("The groups have too many different terms to fit across a sheet.")
    workings = Workings(sheet, len(table.header) + 16)
    sheet.put(1, 1, [table.title], Style(bold=True))
    add_watch(workings, [result.data], 2, 1)
    sheet.put(3, 1, [" ".join([f"Data: {result.data.address}.", *result.data.notes])])
    sheet.put(4, 1, [left_out_note(result.data, workings)])
    sheet.put(_HEADER_ROW, 1, table.header, HEADER._replace(wrap=True))
    sheet.heights[_HEADER_ROW] = 48
    columns = [list(map(cell_value, cells)) for cells in zip(*table.rows, strict=True)]
    sheet.blocks.append(Block(_HEADER_ROW + 1, 1, columns, [PLAIN] * len(columns)))
    for number, (label, cells) in enumerate(zip(table.header, columns, strict=True), 1):
        words = [*label.split(), *{cell for cell in cells if isinstance(cell, str)}]
        sheet.widths[number] = min(max(12, *map(text_width, words)) + 2, 60)
    sheet.print_area = Box(1, 1, sheet.blocks[-1].box.bottom, len(columns))
    return sheet
