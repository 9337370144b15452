"""Draws a described chart in Excel."""

from contextlib import ExitStack
from typing import Any

from xl_regress.excel.native import Native
from xl_regress.excel.worksheet import Worksheet
from xl_regress.report.sheet import Axis, Chart, Mark, Series, chart_text

_INSET = 1.0  # points; a chart that touched a neighbouring cell would count as lying over it
_MARKER_SIZE = 5
_LINE_POINTS = {Mark.LINE: 1.75, Mark.DASHES: 1.0}


def add(page: Worksheet, chart: Chart, undo: ExitStack) -> Any:
    cells = page.cells(chart.box)
    drawn = page.sheet.charts.add(
        cells.left + _INSET, cells.top + _INSET, cells.width - 2 * _INSET, cells.height - 2 * _INSET, style=None
    )
    undo.callback(drawn.delete)
    drawn.chart_type = "xy_scatter"
    for guessed in reversed(list(drawn.series)):  # Excel may plot the cells around the selection
        page.native.drop_series(guessed)
    for series in chart.series:
        page.native.add_series(drawn, page.cells(series.x), page.cells(series.y))
        _format_series(page.native, drawn.series[-1], series)
    page.native.put(drawn.api[1], "PlotVisibleOnly", False)
    drawn.title = chart_text(chart.title)
    _format_axis(page.native, drawn.category_axis, chart.x)
    _format_axis(page.native, drawn.value_axis, chart.y)
    drawn.legend.visible = chart.legend
    if chart.legend:
        drawn.legend.position = "bottom"
        for place in range(len(chart.series), 0, -1):
            if not chart.series[place - 1].name:
                page.native.drop_legend_entry(drawn, place)
    return drawn


def _format_series(native: Native, drawn: Any, series: Series) -> None:
    colour = f"#{series.colour}"
    if series.name:
        drawn.name = chart_text(series.name)
    if series.mark is Mark.POINTS:
        drawn.set(
            marker_style="circle",
            marker_size=_MARKER_SIZE,
            marker_foreground_color=colour,
            marker_background_color=colour,
        )
        return
    drawn.set(chart_type="xy_scatter_lines_no_markers", line_color=colour)
    native.style_line(drawn, _LINE_POINTS[series.mark], series.mark is Mark.DASHES)


def _format_axis(native: Native, drawn: Any, axis: Axis) -> None:
    drawn.title = chart_text(axis.title)
    if axis.low is not None:
        drawn.minimum_scale = float(axis.low)
    if axis.high is not None:
        drawn.maximum_scale = float(axis.high)
    drawn.crosses = "minimum"
    native.label_axis(drawn, axis.number)
    native.put(drawn.api, "HasMajorGridlines", False)
