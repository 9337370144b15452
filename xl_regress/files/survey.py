"""What the cell reader does not tell about a worksheet part: its size in advance, and formulas with no value."""

import re
from collections.abc import Iterator

from xl_regress.data.address import MAX_ROWS, MAX_SHEET_CELLS, Box, cell_box, column_number
from xl_regress.errors import FileError
from xl_regress.files.package import Package

_SPARSE_FROM = 20_000_000  # the reader takes 32 bytes for each cell of the rectangle, used or not

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="([^"]*)"')
_USED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>')
_MERGED = re.compile(rb'mergeCell ref="([^"]*)"')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b([^>]*?)(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v\b[^>]*?(?:/>|>([^<]*)))?"
)


def _whole_rows(package: Package, part: str) -> Iterator[bytes]:
    rest = b""
    for chunk in package.chunks(part):
        data = rest + chunk
        end = data.rfind(b"row>") + 4 if b"row>" in data else 0
        rest = data[end:]
        yield data[:end]
    yield rest


def too_large(sheet: str, used: Box) -> FileError:
    return FileError(
        f'The sheet "{sheet}" has cells out to {cell_box(used.bottom, used.right)}, an area of '
        f"{used.height * used.width:,} cells. The limit is {MAX_SHEET_CELLS // 10**6} million, or "
        f"{_SPARSE_FROM // 10**6} million if nearly all are empty. Clear any stray cell far from the data."
    )


def check_size(package: Package, part: str, sheet: str) -> None:
    """Refuse a sheet that would take the reader more memory than its cells warrant."""
    start = next(package.chunks(part, 1 << 18), b"")
    stated = _DIMENSION.search(start, 0, 4096)
    box = Box.parse(stated[1].decode()) if stated else None
    # A short part is cheap to check against what it states.
    last = _USED_CELL.findall(start, max(start.rfind(b"row r="), 0))[-1:]
    if box and 1 < box.height * box.width <= _SPARSE_FROM and all(int(row) <= box.bottom for _, row in last):
        return
    count, columns, rows = 0, set[bytes](), list[int]()
    for chunk in _whole_rows(package, part):
        cells = _USED_CELL.findall(chunk) if b"row>" in chunk else []
        count += len(cells)
        columns.update(column for column, _ in cells)
        rows += [int(row) for _, row in cells[:1] + cells[-1:]]
        if count > _SPARSE_FROM // 10 and box and box.height * box.width <= MAX_SHEET_CELLS:
            return
        if count > _SPARSE_FROM // 10 and box and len(columns) * box.height > MAX_SHEET_CELLS:
            raise too_large(sheet, box)
    if count:
        numbers = [column_number(column.decode()) for column in columns]
        used = Box(min(rows), min(numbers), max(rows), max(numbers))
        if used.bottom > MAX_ROWS:
            raise FileError(f'The sheet "{sheet}" has {used.bottom:,} rows. The limit is {MAX_ROWS:,}.')
        if used.height * used.width > (MAX_SHEET_CELLS if count > _SPARSE_FROM // 10 else _SPARSE_FROM):
            raise too_large(sheet, used)


def unseen_cells(package: Package, part: str, awaits_calculation: bool) -> tuple[list[Box], list[Box]]:
    """The formula cells that have no stored value, and the merged cells.

    Some libraries store 0 for every formula and ask for a calculation on opening. Those count too.
    """
    empty, zeros, all_zero = [], [], awaits_calculation
    for chunk in _whole_rows(package, part):
        if b"f>" not in chunk and b"<f " not in chunk and b":f " not in chunk:
            continue
        for attributes, formula, value in _FORMULA.findall(chunk):
            if value == b"0" and all_zero:
                zeros.append((attributes, formula))
            elif value:
                all_zero = False
            elif not re.search(rb't="(?:str|inlineStr)"', attributes):
                empty.append((attributes, formula))
    boxes = []
    for attributes, formula in empty + zeros * all_zero:
        cells = re.search(rb'ref="([^"]+)"', formula) if b'"array"' in formula else None
        address = cells or re.search(rb'\br="([^"]+)"', attributes)
        if box := address and Box.parse(address[1].decode()):
            boxes.append(box)
    return boxes, [box for cells in _MERGED.findall(chunk) if (box := Box.parse(cells.decode()))]  # they come last


def totals_rows(package: Package, part: str) -> list[Box]:
    """The totals row of each Excel table on the sheet."""
    tables = [package.markup(table).root.attributes for table in package.related(part, "table")]
    boxes = [Box.parse(table.get("ref", "")) for table in tables if table.get("totalsRowCount", "0") != "0"]
    return [box._replace(top=box.bottom) for box in boxes if box]
