"""A worksheet part: openpyxl's page and view settings, around the streamed cells."""

from collections.abc import Iterator, Mapping, Sequence

from openpyxl.formatting.formatting import ConditionalFormatting
from openpyxl.formatting.rule import Rule
from openpyxl.worksheet.page import PageMargins, PrintPageSetup
from openpyxl.worksheet.pagebreak import Break, RowBreak
from openpyxl.worksheet.properties import PageSetupProperties, WorksheetProperties
from openpyxl.worksheet.views import SheetView

from xl_regress.data.address import Box
from xl_regress.files.cells import Row, Tables, rows_xml
from xl_regress.files.markup import MAIN, RELATIONS, Markup
from xl_regress.files.package import Stream
from xl_regress.files.styles import add_alert_style, xml
from xl_regress.report.sheet import STALE, Sheet

_ORDER = [
    "sheetPr",
    "dimension",
    "sheetViews",
    "sheetFormatPr",
    "cols",
    "sheetData",
    "sheetCalcPr",
    "sheetProtection",
    "protectedRanges",
    "scenarios",
    "autoFilter",
    "sortState",
    "dataConsolidate",
    "customSheetViews",
    "mergeCells",
    "phoneticPr",
    "conditionalFormatting",
    "dataValidations",
    "hyperlinks",
    "printOptions",
    "pageMargins",
    "pageSetup",
    "headerFooter",
    "rowBreaks",
    "colBreaks",
    "customProperties",
    "cellWatches",
    "ignoredErrors",
    "smartTags",
    "drawing",
]


def new_frame(sheet: Sheet, styles: Markup, selected: bool) -> Markup:
    """The part, with no rows yet."""
    parts = [xml(WorksheetProperties(pageSetUpPr=PageSetupProperties(fitToPage=True)))] * bool(sheet.print_area)
    view = SheetView(showGridLines=sheet.gridlines, tabSelected=selected or None, workbookViewId=0)
    parts.append(f"<sheetViews>{xml(view)}</sheetViews>")
    widths = [
        f'<col min="{c}" max="{c}" width="{w + 0.71:.2f}" customWidth="1"/>' for c, w in sorted(sheet.widths.items())
    ]
    parts += [f"<cols>{''.join(widths)}</cols>"] * bool(widths)
    parts.append("<sheetData/>")
    if sheet.alert:
        rule = Rule("cellIs", add_alert_style(styles), priority=1, operator="equal", formula=[f'"{STALE}"'])
        parts.append(xml(ConditionalFormatting(str(sheet.alert), cfRule=[rule])))
    parts.append(xml(PageMargins(0.6, 0.6, 0.7, 0.7, 0.3, 0.3)))
    if sheet.print_area:
        parts.append(xml(PrintPageSetup(orientation="landscape" if sheet.landscape else "portrait", fitToHeight=0)))
    if sheet.page_break:
        parts.append(xml(RowBreak(brk=[Break(sheet.page_break - 1)])))
    return Markup.of(f'<worksheet xmlns="{MAIN}">{"".join(parts)}</worksheet>')


def _merge(frame: Markup, sheet: Sheet, drawn: Sequence[Box]) -> None:
    old = [Box.parse(node.attributes.get("ref", "")) for node in frame.root.under("mergeCells")]
    merged = [box for box in old if box and not any(map(box.meets, drawn))]
    merged += [Box(row, c, row, c + cell.span - 1) for (row, c), cell in sheet.cells.items() if cell.span > 1]
    frame.remove(filter(None, [frame.root.child("mergeCells")]))
    if merged:
        elements = "".join(f'<mergeCell ref="{box}"/>' for box in merged)
        frame.section("mergeCells", _ORDER, f'<mergeCells count="{len(merged)}">{elements}</mergeCells>')


def add_drawing(frame: Markup, relation_id: str) -> None:
    frame.section("drawing", _ORDER, f'<drawing xmlns:r="{RELATIONS}" r:id="{relation_id}"/>')


def worksheet_part(
    frame: Markup, sheet: Sheet, drawn: Sequence[Box], tables: Tables, kept: Mapping[int, Row]
) -> Stream:
    """`drawn` covers every cell that is cleared or written."""
    _merge(frame, sheet, drawn)
    users = [Box(n, min(row.cells), n, max(row.cells)) for n, row in kept.items() if row.cells]
    used = Box.around([*sheet.footprint(), *users] or [Box(1, 1, 1, 1)])
    frame.set(frame.section("dimension", _ORDER), "ref", used)
    cells = frame.section("sheetData", _ORDER)
    plain = frame.data.startswith(b"<sheetData", cells.start)
    opening = b"<sheetData>" if plain else f'<sheetData xmlns="{MAIN}">'.encode()

    def chunks() -> Iterator[bytes]:
        waiting = [frame.data[: cells.start], opening]
        for chunk in rows_xml(sheet, tables, kept):
            waiting.append(chunk)
            if len(chunk) > 100_000:
                yield b"".join(waiting)
                waiting.clear()
        yield b"".join([*waiting, b"</sheetData>", frame.data[cells.end :]])

    return chunks
