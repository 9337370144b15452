"""A sheet's drawing: the shapes on it, and our charts among them."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from openpyxl.drawing.graphic import ChartRelation, GraphicFrame  # type: ignore[attr-defined]
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor

from xl_regress.book.protocol import Shape
from xl_regress.data.address import Box
from xl_regress.files.charts import chart_part
from xl_regress.files.markup import RELATIONS, Markup, Node, escaped
from xl_regress.files.package import Package, Relation
from xl_regress.files.styles import xml
from xl_regress.report.sheet import CHART_PREFIX, Sheet

_NAMESPACE = "http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing"
_TYPE = "application/vnd.openxmlformats-officedocument.drawing"
_CELL_EMU = 609_600, 190_500  # a default cell's width and height


def _number(node: Node | None, name: str) -> int:
    child = node and node.child(name)
    return int(float((child.text if child else node.attributes.get(name) if node else 0) or 0))


def _box(anchor: Node) -> Box:
    first, last, position, size = (anchor.find(name) for name in ("from", "to", "pos", "ext"))
    left = _number(first, "col") + _number(None if first else position, "x") // _CELL_EMU[0] + 1
    top = _number(first, "row") + _number(None if first else position, "y") // _CELL_EMU[1] + 1
    if not last:
        return Box(top, left, top + _number(size, "cy") // _CELL_EMU[1], left + _number(size, "cx") // _CELL_EMU[0])
    bottom, right = (_number(last, line) + (_number(last, f"{line}Off") > 0) for line in ("row", "col"))
    return Box(top, left, max(bottom, top), max(right, left))


def _chart_id(anchor: Node) -> str | None:
    frame = anchor.child("graphicFrame")
    chart = frame and frame.find("chart")
    return chart.attributes.get(f"{RELATIONS} id") if chart else None


def shapes(package: Package, sheet_part: str) -> list[Shape]:
    return [
        Shape(named.attributes.get("name", "") if named else "", _box(anchor), bool(_chart_id(anchor)))
        for part in package.related(sheet_part, "drawing")[:1]
        for anchor in package.markup(part).root.children
        for named in [anchor.find("cNvPr")]
    ]


@cache
def _anchor_template() -> str:
    frame: Any = GraphicFrame()
    frame.nvGraphicFramePr.cNvPr.id, frame.nvGraphicFramePr.cNvPr.name = 9004, "{name}"
    frame.nvGraphicFramePr.cNvPr.descr = "{title}"
    frame.graphic.graphicData.chart = ChartRelation("{relation}")
    anchor = TwoCellAnchor(_from=AnchorMarker(9000, 0, 9001, 0), to=AnchorMarker(9002, 0, 9003, 0), graphicFrame=frame)
    text = re.sub(r'(?<=[>"])900(\d)(?=[<"])', r"{\1}", xml(anchor))
    return text.replace("<twoCellAnchor", f'<twoCellAnchor xmlns="{_NAMESPACE}"', 1)


def redraw(package: Package, sheet_part: str, sheet: Sheet, drop: Sequence[int]) -> Relation | None:
    """Swap the shapes at `drop` for the sheet's charts. Returns the drawing, if it had to be made."""
    made = None
    if not package.related(sheet_part, "drawing"):
        if not sheet.charts:
            return None
        empty = Markup.of(f'<xdr:wsDr xmlns:xdr="{_NAMESPACE}"/>')
        made = package.add(sheet_part, "drawing", "xl/drawings/drawing{}.xml", f"{_TYPE}+xml", empty)
    part = package.related(sheet_part, "drawing")[0]
    drawing = package.markup(part)
    old = [drawing.root.children[position] for position in drop]
    for relation in package.relations(part):
        if relation.id in map(_chart_id, old):
            package.remove(part, relation)
    drawing.remove(old)
    first_id = max(map(int, re.findall(rb'cNvPr[^>]*? id="(\d+)"', drawing.data)), default=1) + 1
    anchors = []
    for place, chart in enumerate(sheet.charts):
        content = chart_part(chart, sheet.name)
        relation = package.add(part, "chart", "xl/charts/chart{}.xml", f"{_TYPE}ml.chart+xml", content)
        corners = chart.box.left - 1, chart.box.top - 1, chart.box.right, chart.box.bottom
        texts = {"name": f"{CHART_PREFIX}{place + 1}", "title": escaped(chart.title), "relation": relation.id}
        anchors.append(_anchor_template().format(*corners, first_id + place, **texts))
    drawing.add(drawing.root, anchors, first=True)  # so that a user's copy of one is always the later
    return made
