"""The report's first sheet: the ToolPak's layout, with notes and charts in its empty space."""

from xl_regress.data.address import Box
from xl_regress.data.dataset import Dataset
from xl_regress.model.findings import Findings
from xl_regress.model.fitted import Model
from xl_regress.report import tables, toolpak
from xl_regress.report.charts import toolpak_charts
from xl_regress.report.notes import cautions, left_out_line, model_line, names_every_row
from xl_regress.report.numbers import Entry
from xl_regress.report.sheet import Sheet
from xl_regress.report.verdicts import headline
from xl_regress.report.watch import add_watch
from xl_regress.report.workings import Workings

_FIRST_CHART = Box(11, 11, 26, 17)
_WORKINGS_COLUMN = 30


def left_out_note(data: Dataset, workings: Workings) -> str:
    """One line on the rows left out. Where it cannot name them all, they are listed in the workings."""
    line = left_out_line(data.left_out, data.row_word)
    if names_every_row(data.left_out):
        return line
    rows, reasons = map(list, zip(*data.left_out, strict=True))
    start = workings.values("Left out", [(data.row_word.title(), rows), ("Reason", reasons)])[0]
    return f"{line} All {len(rows):,} are listed from {start.corner}."


def summary_notes(model: Model, left_out: str) -> list[str]:
    source = [f"Data: {model.data.address}"] * bool(model.data.y.strip.grid.sheet)
    return [f"Model: {model_line(model.data, model.spec)}", *source, left_out, *cautions(model)]


def main_sheet(name: str, findings: Findings, reading: str | None) -> Sheet:
    """`reading` names the second sheet. Without one, only the summary is written."""
    sheet, model = Sheet(name, landscape=True), findings.model
    workings = Workings(sheet, _WORKINGS_COLUMN)
    add_watch(workings, [model.data], 1, toolpak.NOTES_COLUMN)
    notes = summary_notes(model, left_out_note(model.data, workings))
    notes.insert(3, headline(findings) + (f' See the sheet "{reading}".' if reading else ""))
    end = toolpak.put_summary(sheet, model, notes)
    right = toolpak.WIDTH + 1
    if reading:
        toolpak.put_row_blocks(workings, model, end)
        sheet.charts = toolpak_charts(workings, model, _FIRST_CHART)
        around = Box.around([block.box for block in sheet.blocks if block.left == 1] + [c.box for c in sheet.charts])
        end, right = around.bottom, around.right
    else:
        for table in (*tables.asked(findings), *tables.best_rates(findings)):
            sheet.put(end + 3, 1, [table.title])
            header: list[Entry] = list(table.header)
            toolpak.put_rows(sheet, end + 4, header, [list(row) for row in table.rows])
            end += 4 + len(table.rows)
    sheet.print_area = Box(1, 1, end, right)
    sheet.widths = toolpak.widths(sheet, model)
    return sheet
