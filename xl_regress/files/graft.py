"""Adds our sheets to a workbook's package, or draws over them. No other sheet's part is touched."""

from collections.abc import Sequence

from xl_regress.book.protocol import Edit
from xl_regress.files import drawing
from xl_regress.files.cells import Tables
from xl_regress.files.old_sheet import OldSheet
from xl_regress.files.styles import add_styles
from xl_regress.files.workbook import Workbook
from xl_regress.files.worksheet import add_drawing, new_frame, worksheet_part


def graft(workbook: Workbook, edits: Sequence[Edit], old: dict[str, OldSheet], select: str | None) -> None:
    """`old` has each sheet that is drawn over. `select` is only for a workbook with no selected tab."""
    wanted = [cell.style for edit in edits for cell in edit.sheet.cells.values()]
    wanted += [style for edit in edits for block in edit.sheet.blocks for style in block.styles]
    strings = {} if workbook.has_strings() else workbook.add_strings(t for edit in edits for t in edit.sheet.texts())
    tables = Tables(add_styles(workbook.styles(), wanted), strings)
    for edit in edits:
        sheet, before = edit.sheet, old.get(edit.sheet.name)
        drawn = [*edit.clear, *sheet.footprint()]
        if not before:
            workbook.add_sheet(sheet.name)
        workbook.set_names(sheet)
        if before and not drawn:
            continue
        part = workbook.sheets[sheet.name].part
        frame = before.frame if before else new_frame(sheet, workbook.styles(), sheet.name == select)
        if made := drawing.redraw(workbook.package, part, sheet, edit.drop):
            add_drawing(frame, made.id)
        workbook.package.put(part, worksheet_part(frame, sheet, drawn, tables, before.kept(drawn) if before else {}))
        if before:
            workbook.formulas_changed(sheet.name)
            if edit.sheet.print_area:  # a report, at which the user's formulas may point
                workbook.calculate_on_opening()
    if select:
        workbook.select(select)
