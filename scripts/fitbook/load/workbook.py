"""xlsx, xls and ods."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from fitbook import limits
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.cut import cut_table
from fitbook.load.header import HEAD_LINES, Line, filled, find_header
from fitbook.load.source import DAMAGED, Source
from fitbook.load.table import Request, Table
from fitbook.words import fold, listing, quote, suggest

_Range = tuple[tuple[int, int], tuple[int, int]]
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _text(value: Any) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float():
            return repr(value).removesuffix(".0")
        case CellError():
            return value.value
        case datetime.timedelta():
            minutes, seconds = divmod(value.total_seconds(), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(value)


def _ods_content(data: bytes) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    return archive.read("content.xml") if archive and "content.xml" in archive.namelist() else b""


def _ods_merges(content: bytes, sheet: str) -> Iterator[_Range]:
    """calamine reports merged ranges for Excel's formats only."""
    if b"-spanned" not in content:
        return
    for table in ElementTree.fromstring(content).iter(f"{_ODS}table"):
        top = 0
        for row in table.iter(f"{_ODS}table-row") if table.get(f"{_ODS}name") == sheet else ():
            left = 0
            for cell in row:
                down, across = (int(cell.get(f"{_ODS}number-{side}-spanned", 1)) for side in ("rows", "columns"))
                if down * across > 1:
                    yield (top, left), (top + down - 1, left + across - 1)
                left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _sheet_lines(book: CalamineWorkbook, name: str, source: Source) -> tuple[list[Line], bool]:
    """The sheet's rows that hold anything, and whether any cells were merged."""
    content = _ods_content(source.data)
    sheet = book.get_sheet_by_name(name, load_merged_cells=not content)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > limits.SHEET_CELLS:
        raise DataError(
            f"{source.name}, sheet {quote(name)} spans over {limits.SHEET_CELLS:,} cells, which is the limit."
        )
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    merges = list(_ods_merges(content, name)) if content else sheet.merged_cell_ranges or []
    for (top, left), (bottom, right) in merges:
        if top < len(rows) and left < len(rows[top]):
            # Empty rows past the last cell are not reported, and a merge must not invent them.
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return [(number, row) for number, row in enumerate(rows, 1) if filled(row)], bool(merges)


def _sheet_names(book: CalamineWorkbook, wanted: str | None, source: Source) -> list[str]:
    if wanted is None:
        usable = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        return [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == usable]
    names = book.sheet_names
    if found := [name for name in names if fold(name) == fold(wanted)]:
        return found[:1]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise DataError(
        f"{source.name} has no sheet {quote(wanted)}.",
        f"{suggest(wanted, names)} Its sheets are {listing(map(quote, names))}.",
    )


def read_workbook(source: Source, spec: DatasetSpec, request: Request) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = {name: _sheet_lines(book, name, source) for name in _sheet_names(book, spec.sheet, source)}
    except (CalamineError, ElementTree.ParseError, *DAMAGED) as error:
        raise DataError(f"{source.name} is not a workbook that can be read: {error}.") from None
    wanted = [*request.wanted, *request.optional]
    found = {name: find_header(lines[:HEAD_LINES], wanted, spec.header) for name, (lines, _) in sheets.items() if lines}
    if not found:
        raise DataError(f"{source.name} is empty.")
    name = max(found, key=lambda name: found[name][0])
    complete = [other for other, (score, _) in found.items() if score[0] >= len(request.wanted) > 0]
    if len(complete) > 1:
        raise DataError(
            f"{source.name}: {len(complete)} sheets have these columns. Set sheet.",
            f"They are {listing(map(quote, complete))}.",
        )
    lines, merged = sheets[name]
    table = Table(f"{source.name}, sheet {quote(name)}", {}, 0, line_word="row", sheet=name)
    table.notes.append(f"The data are on sheet {quote(name)}.")
    if merged:
        table.notes.append("Merged cells count once for each row that they span.")
    return cut_table(table, lines[:HEAD_LINES], found[name][1], iter(lines[HEAD_LINES:]), request, spec)
