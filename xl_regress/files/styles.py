"""Our styles, made by openpyxl and added to the workbook's own. One that is there already is reused."""

from collections.abc import Iterable
from typing import Any

from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.styles.cell_style import CellStyle
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.xml.functions import tostring

from xl_regress.errors import FileError
from xl_regress.files.markup import Markup, escaped
from xl_regress.report.sheet import PLAIN, Style

_ORDER = ("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs")
_FONT_ORDER = ("b", "i", "sz", "color", "name")
_MOST_FORMATS = 65_490
_FIRST_CUSTOM_FORMAT = 164


def xml(thing: Any) -> str:
    """An openpyxl object as XML, with any font's properties in the order that Excel writes them."""
    tree = thing.to_tree()
    for font in tree.iter("font"):
        font[:] = sorted(font, key=lambda element: _FONT_ORDER.index(element.tag))
    return str(tostring(tree).decode())


def _positions(styles: Markup, section: str, elements: Iterable[str]) -> dict[str, int]:
    """Where each element stands in the section, once any that are new have been added."""
    wanted = list(dict.fromkeys(elements))
    if not wanted:
        return {}
    parent = styles.section(section, _ORDER, f'<{section} count="0"/>')
    known = {node.shape(): index for index, node in reversed(list(enumerate(parent.children)))}
    shapes = [node.shape() for node in Markup(f"<all>{''.join(wanted)}</all>".encode()).root.children]
    new = {shape: element for shape, element in zip(shapes, wanted, strict=True) if shape not in known}
    known |= {shape: index for index, shape in enumerate(new, len(parent.children))}
    styles.add(parent, list(new.values()))
    return {element: known[shape] for shape, element in zip(shapes, wanted, strict=True)}


def _format_ids(styles: Markup, formats: list[str]) -> dict[str | None, int]:
    known: dict[str | None, int] = {
        None: 0,
        "0": 1,
        "0.00": 2,
        "0.00E+00": 11,
        "@": 49,
    }
    own = {n.attributes.get("formatCode"): int(n.attributes["numFmtId"]) for n in styles.root.under("numFmts")}
    taken = [int(n.attributes["numFmtId"]) for d in styles.root.under("dxfs") if (n := d.child("numFmt"))]
    first = max(_FIRST_CUSTOM_FORMAT - 1, 0, *own.values(), *taken) + 1
    new = {code: at for at, code in enumerate((f for f in formats if f not in known and f not in own), first)}
    _positions(
        styles,
        "numFmts",
        (f'<numFmt numFmtId="{at}" formatCode="{escaped(code)}"/>' for code, at in new.items()),
    )
    return own | known | new


def add_styles(styles: Markup, wanted: Iterable[Style]) -> dict[Style, int]:
    """Each style's index among the workbook's cell formats."""
    new = [style for style in dict.fromkeys(wanted) if style != PLAIN]
    base = {node.name: node.attributes.get("val") for font in styles.root.under("fonts")[:1] for node in font.children}
    face, size = base.get("name") or "Calibri", float(base.get("sz") or 11)
    fonts = {
        (bold, italic, points, colour): xml(Font(face, points or size, bold, italic, color=colour and f"FF{colour}"))
        for bold, italic, points, colour in dict.fromkeys(style[:4] for style in new)
        if (bold, italic, points, colour) != PLAIN[:4]
    }
    fills = {c: xml(PatternFill("solid", f"FF{c}")) for c in dict.fromkeys(style.fill for style in new) if c}
    borders = {
        (top, bottom): xml(Border(Side(), Side(), Side(top), Side(bottom), Side()))  # type: ignore[arg-type]
        for top, bottom in dict.fromkeys((style.top, style.bottom) for style in new)
        if top or bottom
    }
    ids: dict[str, int] = {"": 0}
    for section, elements in (("fonts", fonts), ("fills", fills), ("borders", borders)):
        ids |= _positions(styles, section, elements.values())
    numbers = _format_ids(styles, list(dict.fromkeys(style.number for style in new if style.number)))
    formats = {}
    for style in new:
        aligned = style.align or style.wrap
        formats[style] = xml(
            CellStyle(
                numFmtId=numbers[style.number],
                fontId=ids[fonts.get(style[:4], "")],
                fillId=ids[fills.get(style.fill or "", "")],
                borderId=ids[borders.get((style.top, style.bottom), "")],
                xfId=0,
                applyNumberFormat=True,
                applyFont=True,
                applyFill=True,
                applyBorder=True,
                alignment=Alignment(style.align, "top" if style.wrap else None, wrap_text=style.wrap or None)
                if aligned
                else None,
            )
        )
    positions = _positions(styles, "cellXfs", formats.values())
    if max(positions.values(), default=0) >= _MOST_FORMATS:
        raise FileError("The workbook has as many cell formats as Excel allows. Copy the data to a new workbook.")
    return {PLAIN: 0} | {style: positions[element] for style, element in formats.items()}


def add_alert_style(styles: Markup) -> int:
    alert = xml(DifferentialStyle(font=Font(bold=True, color="FFC00000")))
    return _positions(styles, "dxfs", [alert])[alert]
