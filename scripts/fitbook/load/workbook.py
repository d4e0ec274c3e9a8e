"""xlsx, xls and ods."""

import io
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fitbook import limits
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.cell_problems import NEVER_CALCULATED
from fitbook.load.chunks import chunk_lines, in_chunks
from fitbook.load.cut import cut_table
from fitbook.load.header import HEAD_LINES, FileLine, filled, find_header
from fitbook.load.sheets import ods, xlsx
from fitbook.load.sheets.cells import cell_text, may_be_elapsed, restore_durations, restore_elapsed
from fitbook.load.sheets.package import CellRange, Package, Position
from fitbook.load.sheets.xls import Xls
from fitbook.load.source import DAMAGED, Source
from fitbook.load.table import Request, Table
from fitbook.words import fold, listing, quote, suggest

_ODS_MANIFEST = "META-INF/manifest.xml"
_ROWS_SEARCHED = 2 * HEAD_LINES  # of each sheet, from its first cell, when choosing among sheets


def is_workbook(source: Source) -> bool:
    return source.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (CalamineError, ElementTree.ParseError, LookupError, ValueError, *DAMAGED) as error:
        raise DataError(f"{source.name} is not a workbook that can be read.", f"{error}.") from None


def _package(source: Source) -> Package:
    locked = DataError(f"{source.name} is protected by a password. Save a copy without one.")
    if not source.data.startswith(b"PK"):
        package = Xls(source.data)
        if package.has_password():
            raise locked
        return package
    archive = zipfile.ZipFile(io.BytesIO(source.data))
    members = archive.namelist()
    if _ODS_MANIFEST in members and b":encryption-data" in archive.read(_ODS_MANIFEST):
        raise locked
    if ods.CONTENT in members:
        return ods.Ods(source.data, archive)
    return xlsx.Xlsx(source.data, archive) if xlsx.WORKBOOK in members else Package(source.data)


def _open(data: bytes) -> CalamineWorkbook:
    return CalamineWorkbook.from_filelike(io.BytesIO(data))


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


def _values(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)


def _lines(values: list[list[Any]], merges: Collection[CellRange]) -> list[FileLine]:
    """The rows that hold anything."""
    rows = [list(map(cell_text, row)) for row in values]
    for (top, left), (bottom, right) in merges:
        if top < len(rows) and left < len(rows[top]):
            # Empty rows past the last cell are not reported, and a merge must not invent them.
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return [(number, row) for number, row in enumerate(rows, 1) if filled(row)]


def _choose_sheet(book: CalamineWorkbook, package: Package, source: Source, spec: DatasetSpec, request: Request) -> str:
    names = _sheet_names(book, spec.sheet, source)
    if len(names) == 1:
        return names[0]
    scores = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=package.reports_merges)
        top, _ = sheet.start or (0, 0)
        if head := _lines(_values(sheet, top + _ROWS_SEARCHED), package.merges(sheet))[:HEAD_LINES]:
            scores[name], _ = find_header(head, [*request.wanted, *request.optional], spec.header)
    if not scores:
        raise DataError(f"{source.name} is empty.")
    complete = [name for name, (columns_found, *_) in scores.items() if columns_found >= len(request.wanted) > 0]
    if len(complete) > 1:
        raise DataError(
            f"{source.name}: {len(complete)} sheets have these columns. Set sheet.",
            f"They are {listing(map(quote, complete))}.",
        )
    return max(scores, key=lambda name: scores[name])


def _within_limit(span: int, where: str) -> None:
    if span > limits.SHEET_CELLS:
        raise DataError(
            f"{where} spans over {limits.SHEET_CELLS:,} cells, which is the limit. "
            "Look for a stray cell far below or beside the data."
        )


def _true_values(sheet: CalamineSheet, package: Package) -> list[list[Any]]:
    """The cells, with the times that calamine cuts short or leaves as text put right."""
    values = _values(sheet)
    if durations := package.durations():
        restore_durations(values, durations)
    changed = package.with_clocks_as_durations()
    if changed and any(map(may_be_elapsed, chain.from_iterable(values))):
        restore_elapsed(values, _values(_open(changed).get_sheet_by_name(sheet.name, load_merged_cells=False)))
    return values


def _with_marks(lines: list[FileLine], cells: Collection[Position]) -> list[FileLine]:
    """Mark formulas that have no result. A row of nothing else was empty until now."""
    rows = dict(lines)
    for row, column in cells:
        texts = rows.setdefault(row + 1, [""] * (column + 1))
        texts += [""] * (column + 1 - len(texts))
        texts[column] = NEVER_CALCULATED
    return sorted(rows.items())


def _whole_sheet(book: CalamineWorkbook, package: Package, name: str, where: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=package.reports_merges)
    bottom, right = sheet.end or (0, 0)
    _within_limit((bottom + 1) * (right + 1), where)
    return sheet


def visible_sheets(source: Source) -> list[str]:
    with _reading(source):
        package = _package(source)
        return _sheet_names(_open(package.clipped(package.sparse_spans())), None, source)


def read_sheets(source: Source, wanted: str | None) -> tuple[dict[str, list[FileLine]], str | None]:
    """Every row of the visible sheets and of the wanted one, and that one's name as the file spells it."""
    with _reading(source):
        package = _package(source)
        sparse = package.sparse_spans()
        book = _open(package.clipped(sparse))
        named = _sheet_names(book, wanted, source) if wanted else []
        names = list(dict.fromkeys([*_sheet_names(book, None, source), *named]))
        if clipped := [name for name in named or names if name in sparse]:
            for name in clipped:
                _within_limit(sparse.pop(name), f"{source.name}, sheet {quote(name)}")
            book = _open(package.clipped(sparse))
        sheets = {}
        for name in names:
            sheet = _whole_sheet(book, package, name, f"{source.name}, sheet {quote(name)}")
            lines = _lines(_true_values(sheet, package), package.merges(sheet))
            rows = dict(_with_marks(lines, list(package.uncalculated(name))))
            sheets[name] = [(number, rows.get(number, [])) for number in range(1, max(rows, default=0) + 1)]
    return sheets, named[0] if named else None


def _read(source: Source, spec: DatasetSpec, request: Request) -> tuple[Table, list[FileLine], list[Position]]:
    """The empty table, the chosen sheet's rows, and its formulas that have no result."""
    package = _package(source)
    sparse = package.sparse_spans()
    book = _open(package.clipped(sparse))
    name = _choose_sheet(book, package, source, spec, request)
    table = Table(f"{source.name}, sheet {quote(name)}", {}, 0, line_word="row", sheet=name)
    table.notes.append(f"The data are on sheet {quote(name)}.")
    if name in sparse:
        _within_limit(sparse.pop(name), table.source)
        book = _open(package.clipped(sparse))
    sheet = _whole_sheet(book, package, name, table.source)
    if merges := package.merges(sheet):
        table.notes.append("Merged cells count once for each row that they span.")
    return table, _lines(_true_values(sheet, package), merges), list(package.uncalculated(name))


def read_workbook(source: Source, spec: DatasetSpec, request: Request) -> Table:
    with _reading(source):
        table, lines, uncalculated = _read(source, spec, request)
    if not lines:
        raise DataError(f"{source.name if spec.sheet is None else table.source} is empty.")
    _, header_index = find_header(lines[:HEAD_LINES], [*request.wanted, *request.optional], spec.header)
    header_line, header = lines[header_index]
    if uncalculated:
        used = set(chain(*request.positions(header, table.place(header_line)).values()))
        lines = _with_marks(
            lines, [(row, column) for row, column in uncalculated if row >= header_line and column in used]
        )
    chunks = in_chunks(lines[HEAD_LINES:], chunk_lines(len(header)))
    return cut_table(table, lines[:HEAD_LINES], header_index, chunks, request, spec)
