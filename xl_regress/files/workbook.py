"""An .xlsx package's list of sheets and names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from xl_regress.data.address import Reference
from xl_regress.errors import FileError
from xl_regress.files.markup import MAIN, RELATIONS, Markup, Node, escaped
from xl_regress.files.package import Package
from xl_regress.report.sheet import MOST_LETTERS, NAME_PREFIX, Sheet

_ORDER = [
    "fileVersion",
    "fileSharing",
    "workbookPr",
    "AlternateContent",
    "revisionPtr",
    "workbookProtection",
    "bookViews",
    "sheets",
    "functionGroups",
    "externalReferences",
    "definedNames",
    "calcPr",
]
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_PRINT_AREA = "_xlnm.Print_Area"


class Entry(NamedTuple):
    position: int
    id: str
    part: str


def _text(text: str) -> str:
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), text)


class Workbook:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.part = next(iter(package.related("", "officeDocument")), "")
        if not self.part.endswith(".xml") or package.markup(self.part).root.name != "workbook":
            raise FileError("The file's name says .xlsx, but it holds something else. Save it again from Excel.")
        self._xml = package.markup(self.part)
        parts = {relation.id: relation.part for relation in package.relations(self.part)}
        self.sheets = {
            _text(node.attributes.get("name", "")): Entry(
                position, node.attributes.get("sheetId", "0"), parts.get(link, "")
            )
            for position, node in enumerate(self._xml.root.under("sheets"))
            for link in [next((v for name, v in node.attributes.items() if name.endswith(" id")), "")]
        }

    def _flag(self, element: str, name: str) -> bool:
        node = self._xml.root.child(element)
        return node is not None and node.attributes.get(name) in ("1", "true")

    @property
    def date1904(self) -> bool:
        return self._flag("workbookPr", "date1904")

    @property
    def awaits_calculation(self) -> bool:
        return self._flag("calcPr", "fullCalcOnLoad")

    @property
    def is_strict(self) -> bool:
        """Strict Open XML, whose parts have other namespaces than ours."""
        return self._xml.root.namespace != MAIN

    @property
    def has_macros(self) -> bool:
        return "macroEnabled" in self.package.content_type(self.part)

    def _local_names(self, sheet: str) -> list[Node]:
        position = str(self.sheets[sheet].position)
        return [n for n in self._xml.root.under("definedNames") if n.attributes.get("localSheetId") == position]

    def names(self, sheet: str) -> dict[str, str]:
        found = {node.attributes.get("name", ""): _text(node.text) for node in self._local_names(sheet)}
        return {name: formula for name, formula in found.items() if name.startswith(NAME_PREFIX)}

    def styles(self) -> Markup:
        if not self.package.related(self.part, "styles"):
            plain = 'numFmtId="0" fontId="0" fillId="0" borderId="0"'
            bare = (
                f'<styleSheet xmlns="{MAIN}"><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
                '<fills count="2"><fill><patternFill/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
                '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
                f'<cellStyleXfs count="1"><xf {plain}/></cellStyleXfs>'
                f'<cellXfs count="1"><xf {plain} xfId="0"/></cellXfs>'
                '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
            )
            self.package.add(self.part, "styles", "xl/styles.xml", f"{_TYPE}.styles+xml", Markup.of(bare))
        return self.package.markup(self.package.related(self.part, "styles")[0])

    def has_strings(self) -> bool:
        """Whether the shared list of texts has entries. Such a list is left alone, so refits cannot swell it."""
        parts = self.package.related(self.part, "sharedStrings")
        return any(re.search(rb"<(?:\w+:)?si[ >/]", next(self.package.chunks(part, 4096), b"")) for part in parts)

    def add_strings(self, texts: Iterable[str]) -> dict[str, int]:
        """Start that list, since Excel expects one. Returns each text's position."""
        positions = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        items = "".join(f'<si><t xml:space="preserve">{escaped(text[:MOST_LETTERS])}</t></si>' for text in positions)
        content = Markup.of(f'<sst xmlns="{MAIN}">{items}</sst>')
        for part in (parts := self.package.related(self.part, "sharedStrings")):
            self.package.put(part, content)
        if not parts:
            self.package.add(self.part, "sharedStrings", "xl/sharedStrings.xml", f"{_TYPE}.sharedStrings+xml", content)
        return positions

    def add_sheet(self, name: str) -> None:
        """After the last, so that no other sheet's position changes."""
        made = self.package.add(self.part, "worksheet", "xl/worksheets/sheet{}.xml", f"{_TYPE}.worksheet+xml", tuple)
        number = max((int(entry.id) for entry in self.sheets.values()), default=0) + 1
        element = f'<sheet xmlns:r="{RELATIONS}" name="{escaped(name)}" sheetId="{number}" r:id="{made.id}"/>'
        self._xml.add(self._xml.section("sheets", _ORDER), [element])
        self.sheets[name] = Entry(len(self.sheets), str(number), made.part)

    def set_names(self, sheet: Sheet) -> None:
        names = dict(sheet.names)
        if sheet.print_area:
            names[_PRINT_AREA] = Reference(sheet.name, sheet.print_area).formula()
        old = {node.attributes.get("name", ""): node for node in self._local_names(sheet.name)}
        self._xml.remove(node for name, node in old.items() if name.startswith(NAME_PREFIX) or name in names)
        scope, hidden = f'localSheetId="{self.sheets[sheet.name].position}"', ' hidden="1"'
        elements = [
            f'<definedName name="{name}" {scope}{hidden * (name != _PRINT_AREA)}>{escaped(formula)}</definedName>'
            for name, formula in names.items()
        ]
        if elements:
            self._xml.add(self._xml.section("definedNames", _ORDER), elements)

    def formulas_changed(self, sheet: str) -> None:
        """Excel repairs a file whose calculation chain lists a cell with no formula, and rebuilds a missing one."""
        listed = f' i="{self.sheets[sheet].id}"'.encode()
        for relation in self.package.relations(self.part):
            if relation.kind == "calcChain" and listed in b"".join(self.package.chunks(relation.part)):
                self.package.remove(self.part, relation)

    def calculate_on_opening(self) -> None:
        self._xml.set(self._xml.section("calcPr", _ORDER), "fullCalcOnLoad", 1)

    def select(self, sheet: str) -> None:
        self._xml.set(self._xml.root.under("bookViews")[0], "activeTab", self.sheets[sheet].position)


def blank_workbook(date1904: bool) -> Workbook:
    """A workbook with no sheets yet."""
    from openpyxl.writer.theme import theme_xml

    package, properties = Package.empty(), '<workbookPr date1904="1"/>' * date1904
    part = f'<workbook xmlns="{MAIN}">{properties}<bookViews><workbookView/></bookViews><sheets/></workbook>'
    package.add("", "officeDocument", "xl/workbook.xml", f"{_TYPE}.sheet.main+xml", Markup.of(part))
    theme = "application/vnd.openxmlformats-officedocument.theme+xml"
    package.add("xl/workbook.xml", "theme", "xl/theme/theme1.xml", theme, Markup(theme_xml.encode()))
    return Workbook(package)
