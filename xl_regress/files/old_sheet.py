"""A worksheet part that is to be drawn over: which of its cells lie where, without parsing them all."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from xl_regress.data.address import MAX_ROWS, Box, cell_box, column_number, letters
from xl_regress.errors import FileError
from xl_regress.files.cells import Row
from xl_regress.files.markup import Markup

_CELL_DATA = re.compile(rb"<((?:[\w.-]+:)?)sheetData\b[^>]*?(/?)>")
_OWN_LOOK = re.compile(rb'(?:customHeight|customFormat|hidden|collapsed)="(?:1|true)"|outlineLevel="[1-9]')


class OldSheet:
    """`frame` is the part with its rows taken out."""

    def __init__(self, name: str, data: bytes) -> None:
        self._name, self._data = name, data
        opening = _CELL_DATA.search(data)
        if not opening:
            raise FileError(f'The sheet "{name}" is damaged. Open the file in Excel and save it.')
        prefix = opening[1]
        self._start = opening.end()
        self._end = self._start if opening[2] else data.rindex(b"</%ssheetData" % prefix)
        after = self._end if opening[2] else data.index(b">", self._end) + 1
        self.frame = Markup(data[: opening.start()] + b"<%ssheetData/>" % prefix + data[after:])
        self._prefix = prefix
        self._row = re.compile(rb"""<%srow\b(?:[^>]*?\sr=["'](\d+)["'])?[^>]*>""" % prefix)
        self._cell = re.compile(
            rb"""<%sc\b(?:[^>]*?\sr=["']([A-Z]+)(\d+)["'])?[^>]*?(?:/>|>.*?</%sc>)""" % (prefix, prefix), re.S
        )
        looks = any(data.find(word, self._start, self._end) >= 0 for word in (b" custom", b" hidden", b" outlineL"))
        self._looks = [look.start() for look in _OWN_LOOK.finditer(data, self._start, self._end)] if looks else []
        self._content = re.compile(rb"<%s(?:f|is)\b|<%sv>[^<]" % (prefix, prefix))

    def _unnumbered(self) -> FileError:
        return FileError(f'The sheet "{self._name}" was saved without cell addresses. Open it in Excel and save it.')

    def _row_after(self, offset: int) -> int:
        match = self._row.search(self._data, offset, self._end)
        if match and not match[1]:
            raise self._unnumbered()
        return int(match[1]) if match else MAX_ROWS + 1

    def _offset(self, row: int, start: int = 0) -> int:
        """Where the first row numbered `row` or more starts, from `start` on."""
        start = start or self._start
        for _ in range(3):  # it is often one of the next few
            match = self._row.search(self._data, start, self._end)
            if not match or self._row_after(match.start()) >= row:
                return match.start() if match else self._end
            start = match.end()
        return self._offset(row, start + bisect_left(range(start, self._end), row, key=self._row_after))

    def _cells(self, starts: Iterator[re.Match[bytes]]) -> Iterator[tuple[int, int, bytes]]:
        for start in starts:
            cell = self._cell.match(self._data, start.start())
            if not cell or not cell[1]:
                raise self._unnumbered()
            yield int(cell[2]), column_number(cell[1].decode()), cell[0]

    def _outside(self, boxes: Sequence[Box]) -> Iterator[tuple[int, int, bytes]]:
        """The cells in none of the boxes. Those within are passed over at the speed of a search."""
        edges = sorted({1, MAX_ROWS + 1, *(edge for box in boxes for edge in (box.top, box.bottom + 1))})
        offsets = list(accumulate(edges, lambda start, row: self._offset(row, start), initial=self._start))[1:]
        for top, (start, end) in zip(edges, pairwise(offsets), strict=False):
            columns = {c for box in boxes if box.top <= top <= box.bottom for c in range(box.left, box.right + 1)}
            within = "|".join(map(letters, sorted(columns))).encode() if end - start > 20_000 else b""
            pattern = re.compile(rb'<%sc(?! r="(?:%s)\d)\b' % (self._prefix, within))
            yield from (c for c in self._cells(pattern.finditer(self._data, start, end)) if c[1] not in columns)

    def filled(self, boxes: Sequence[Box]) -> list[Box]:
        found = []
        for box in boxes:
            starts = re.compile(rb"<%sc\b" % self._prefix).finditer(
                self._data, self._offset(box.top), self._offset(box.bottom + 1)
            )
            found += [
                cell_box(r, c) for r, c, cell in self._cells(starts) if box.holds(r, c) and self._content.search(cell)
            ]
        return sorted(set(found))

    def kept(self, cleared: Sequence[Box]) -> dict[int, Row]:
        """The cells outside `cleared`, and the rows that have a look of their own."""
        rows: dict[int, Row] = {}

        for look in self._looks:
            tag = self._row.match(self._data, self._data.rfind(b"<", 0, look))
            if tag and tag[1]:
                plain = re.sub(rb'\sspans="[^"]*"|/(?=>$)', b"", tag[0]).replace(b"<" + self._prefix, b"<", 1)
                rows[int(tag[1])] = Row(plain)
        for number, column, cell in self._outside(cleared):
            (rows.get(number) or rows.setdefault(number, Row(b'<row r="%d">' % number))).cells[column] = cell
        self._check_shared([cell for row in rows.values() for cell in row.cells.values() if b'"shared"' in cell])
        return rows

    def _check_shared(self, cells: list[bytes]) -> None:
        """A filled formula is stored once, in its first cell; the others would be lost with it."""
        groups = [(re.search(rb'\ssi="(\d+)"', cell), cell) for cell in cells]
        defined = {group[1] for group, cell in groups if group and b' ref="' in cell}
        for group, cell in groups:
            if group and group[1] not in defined and (address := self._cell.match(cell)):
                raise FileError(
                    f'Your formula in {(address[1] + address[2]).decode()} of the sheet "{self._name}" was filled '
                    "from one of the report's own cells. Move it aside, then refit."
                )
