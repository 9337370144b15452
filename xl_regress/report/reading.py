"""The second sheet: what the fit means, and whether to trust it."""

from collections.abc import Mapping
from typing import Any

from xl_regress.data.address import Box
from xl_regress.model.checks import why_no_residual_checks
from xl_regress.model.findings import Findings
from xl_regress.report import tables
from xl_regress.report.calculator import add_calculator
from xl_regress.report.charts import reading_charts
from xl_regress.report.meaning import meaning, overlap_sentences
from xl_regress.report.notes import cautions, left_out_line, model_line
from xl_regress.report.numbers import cell_value, counted
from xl_regress.report.page import GREEN, NOTE, RED, TEXT, Page
from xl_regress.report.sheet import Sheet
from xl_regress.report.verdicts import headline
from xl_regress.report.watch import echo_watch
from xl_regress.report.workings import Workings

_WIDTHS = (27, 13.5, 13.5, 13.5, 13.5, 13.5, 13.5)
_WORKINGS_COLUMN = 27
_MOST_ROWS = 40
_MOST_TITLE = 130
_MOST_EQUATION = 1500


def _shortened(table: tables.Table, workings: Workings) -> tables.Table:
    """A long table's first rows; the whole of it goes in the workings."""
    if len(table.rows) <= _MOST_ROWS:
        return table
    columns = [list(map(cell_value, cells)) for cells in zip(*table.rows, strict=True)]
    start = workings.values(table.title, list(zip(table.header, columns, strict=True)))[0]
    where = f"These are the first {_MOST_ROWS} of {len(table.rows):,}. All are listed from {start.corner}."
    return table._replace(rows=table.rows[:_MOST_ROWS], note=f"{where} {table.note}".strip())


def reading_sheet(name: str, findings: Findings, toolpak: Sheet, typed: Mapping[str, Any]) -> Sheet:
    """Sections of a fixed length come first, so that a refit leaves the prediction block where it was."""
    sheet, model, data = Sheet(name), findings.model, findings.data
    page, workings = Page(sheet, _WIDTHS), Workings(sheet, _WORKINGS_COLUMN)
    title = model_line(data, model.spec)
    page.title(
        title
        if len(title) <= _MOST_TITLE
        else f"{data.y_name} on {counted(len(data.x), 'predictor')}: {model.spec.kind}"
    )
    echo_watch(sheet, page.gap(), 1, toolpak)
    colour = RED if findings.warnings else None if why_no_residual_checks(model) else GREEN
    page.text(headline(findings), TEXT._replace(bold=True, colour=colour))

    top, last = page.gap(20) + 1, len(_WIDTHS)
    boxes = [Box(top, 1, top + 18, last)]
    page.heading("What the fit says")
    equation, *sentences = meaning(findings)
    if len(equation) > _MOST_EQUATION:
        equation = f'The equation is too long to show. Its coefficients are on the sheet "{toolpak.name}".'
    page.text(equation, TEXT._replace(bold=True))
    for text in sentences:
        page.text(text)
    if not typed and findings.points:
        asked = zip(findings.points.strips, findings.points.values.items(), strict=True)
        typed = {n: s.value(0) if data.x[n].levels or v[0] != v[0] else float(v[0]) for s, (n, v) in asked}
    add_calculator(page, workings, model, typed)

    sheet.page_break = page.row
    page.table(tables.checks(findings))
    top = page.gap(17) + 1
    boxes += [Box(top, 1, top + 15, 3), Box(top, 4, top + 15, last)]
    sheet.charts = reading_charts(workings, model, boxes)
    for table in (*tables.asked(findings), *tables.best_rates(findings)):
        page.table(table)
    if found := findings.overlap:
        page.table(_shortened(tables.slopes_alone(found), workings))
        for text in overlap_sentences(found):
            page.text(text)
        page.table(tables.correlations(found))
    for table in (tables.vifs(findings), tables.influential(findings), *tables.unanswered(findings)):
        page.table(_shortened(table, workings))
    page.heading("About the data")
    for text in (f"Read from {data.address}. {left_out_line(data.left_out, data.row_word)}", *cautions(model)):
        page.text(text, NOTE)
    return sheet
