"""Adds our sheets to a workbook's package, or draws over them. No other sheet's part is touched."""

import io
from collections.abc import Sequence

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from xl_regress.book.protocol import Edit
from xl_regress.files import drawing
from xl_regress.files.old_sheet import OldSheet
from xl_regress.files.package import Package
from xl_regress.files.styles import add_styles
from xl_regress.files.workbook import Workbook
from xl_regress.files.worksheet import add_drawing, new_frame, worksheet_part


def blank_workbook(date1904: bool) -> Workbook:
    """A workbook with no sheets yet."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.properties.creator = "xl-regress"
    book.calculation.fullCalcOnLoad = None
    if date1904:
        book.epoch = CALENDAR_MAC_1904
    book.save(file)
    workbook = Workbook(Package(file.getvalue()))
    workbook.remove_sheets()
    return workbook


def graft(workbook: Workbook, edits: Sequence[Edit], old: dict[str, OldSheet], select: str | None) -> None:
    """`old` has each sheet that is drawn over. `select` is only for a workbook with no selected tab."""
    wanted = [cell.style for edit in edits for cell in edit.sheet.cells.values()]
    wanted += [style for edit in edits for block in edit.sheet.blocks for style in block.styles]
    styles = add_styles(workbook.styles(), wanted)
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
        workbook.package.put(
            part, worksheet_part(frame, sheet, drawn, styles, before.kept(drawn) if before else {})
        )
        if before:
            workbook.formulas_changed(sheet.name)
            if edit.sheet.print_area:  # a report, at which the user's formulas may point
                workbook.calculate_on_opening()
    if select:
        workbook.select(select)
