"""One worksheet of the open workbook, in this package's terms."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from xl_regress.data.address import Box, quoted
from xl_regress.excel.native import Native
from xl_regress.report.sheet import NAME_PREFIX

_BAND_CELLS = 100_000  # as many as cross in one call, which keeps a 32-bit Excel within its memory


def bands(box: Box) -> Iterator[Box]:
    """A box in runs of whole rows."""
    step = max(1, _BAND_CELLS // box.width)
    for top in range(box.top, box.bottom + 1, step):
        yield box._replace(top=top, bottom=min(top + step - 1, box.bottom))


def box_of(cells: Any) -> Box:
    top, left, (height, width) = cells.row, cells.column, cells.shape
    return Box(top, left, top + height - 1, left + width - 1)


def typed_formula(text: str) -> str:
    """A file's formula as it is typed: with "=", and without the prefixes of newer functions."""
    return "=" + re.sub(r"""("[^"]*"|'[^']*')|_xl(?:fn|ws|pm)\.""", lambda match: match[1] or "", text)


def without_printer() -> suppress:
    """Excel refuses all page set-up on a computer with no printer. The report is still worth having."""
    return suppress(Exception)


class Worksheet:
    def __init__(self, native: Native, sheet: Any) -> None:
        self.native = native
        self.sheet = sheet

    def cells(self, box: Box) -> Any:
        return self.sheet.range(str(box))

    def used(self) -> Box:
        return box_of(self.sheet.used_range)

    def drawings(self) -> list[Any]:
        """Excel counts notes and the arrows of drop-down lists among the shapes; a file does not."""
        return [shape for shape in self.sheet.shapes if shape.type not in ("comment", "form_control")]

    def print_area(self) -> str | None:
        with without_printer():
            return self.sheet.page_setup.print_area
        return None

    def set_print_area(self, address: str | None) -> None:
        with without_printer():
            self.sheet.page_setup.print_area = address

    def _our_names(self) -> dict[str, Any]:
        names = {name.name.rpartition("!")[2]: name for name in self.sheet.names}
        return {key: name for key, name in names.items() if key.startswith(NAME_PREFIX)}

    def names(self) -> dict[str, str]:
        return {key: self.native.get(name.api, "RefersTo").removeprefix("=") for key, name in self._our_names().items()}

    def set_names(self, formulas: dict[str, str]) -> None:
        """Names that stay are changed in place, so that formulas which use them never break."""
        present = self._our_names()
        for key, formula in formulas.items():
            name = present.get(key) or self.sheet.names.add(f"{quoted(self.sheet.name)}!{key}", "=0")
            self.native.put(name.api, "RefersTo", typed_formula(formula))
            self.native.put(name.api, "Visible", False)
        for key in present.keys() - formulas.keys():
            self._our_names()[key].delete()  # looked up afresh: a Mac knows a name by its position
