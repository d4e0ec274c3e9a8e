"""ods."""

import re
import zipfile
from collections.abc import Collection, Iterator
from functools import cached_property
from xml.etree import ElementTree

from python_calamine import CalamineSheet

from fitbook.load.sheets.package import CellRange, Package, Position, is_sparse, with_members

CONTENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_LONG_REPEAT = re.compile(rb'(-repeated=")\d{3,}')
_SHEET_START = re.compile(rb"(?=<table:table[ >])")
_DURATION = re.compile(
    r"(?P<sign>-?)P(?:(?P<days>\d+)D)?T?(?P<late_sign>-?)"
    r"(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>\d+(?:\.\d+)?)S)?"
)
_SECONDS_IN = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def _repeats(element: ElementTree.Element, side: str) -> int:
    return int(element.get(f"{_TABLE}number-{side}-repeated", 1))


def _cells(table: ElementTree.Element) -> Iterator[tuple[range, range, ElementTree.Element]]:
    """Each cell with the rows and columns over which it is repeated."""
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        rows = range(top, top + _repeats(row, "rows"))
        left = 0
        for cell in row:
            columns = range(left, left + _repeats(cell, "columns"))
            yield rows, columns, cell
            left = columns.stop
        top = rows.stop


def _span(table: ElementTree.Element) -> int:
    height = width = 0
    for rows, columns, cell in _cells(table):
        if cell.get(_VALUE_TYPE):
            height = rows.stop
            width = max(width, columns.stop)
    return height * width


class Ods(Package):
    reports_merges = False

    def __init__(self, data: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(data)
        self.archive = archive
        self.content = archive.read(CONTENT)

    @cached_property
    def _tables(self) -> dict[str, ElementTree.Element]:
        """Slow, so each use first searches the text for a sign of what it wants."""
        tables = ElementTree.fromstring(self.content).iterfind(f"*/*/{_TABLE}table")
        return {table.get(f"{_TABLE}name", ""): table for table in tables}

    def sparse_spans(self) -> dict[str, int]:
        if not _LONG_REPEAT.search(self.content):
            return {}
        spans = {name: _span(table) for name, table in self._tables.items()}
        return {name: span for name, span in spans.items() if is_sparse(span, self.content)}

    def clipped(self, sheets: Collection[str]) -> bytes:
        if not sheets:
            return self.data
        preamble, *parts = _SHEET_START.split(self.content)
        for index, name in zip(range(len(parts)), self._tables):
            if name in sheets:
                parts[index] = _LONG_REPEAT.sub(rb"\g<1>100", parts[index])
        return with_members(self.archive, {CONTENT: b"".join([preamble, *parts])})

    def merges(self, sheet: CalamineSheet) -> list[CellRange]:
        if b"-spanned" not in self.content or sheet.name not in self._tables:
            return []
        merges = []
        for rows, columns, cell in _cells(self._tables[sheet.name]):
            down = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            across = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
            if down * across > 1:
                merges.append(((rows.start, columns.start), (rows.start + down - 1, columns.start + across - 1)))
        return merges

    def uncalculated(self, sheet: str) -> Iterator[Position]:
        if b":formula=" not in self.content or sheet not in self._tables:
            return
        for rows, columns, cell in _cells(self._tables[sheet]):
            # A result of "" has no type either, but it has an empty paragraph.
            if cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
                yield rows.start, columns.start

    def durations(self) -> dict[str, float]:
        durations = {}
        for text in map(bytes.decode, set(re.findall(rb'time-value="([^"]+)"', self.content))):
            if parts := _DURATION.fullmatch(text):
                seconds = sum(float(parts[unit] or 0) * size for unit, size in _SECONDS_IN.items())
                durations[text] = -seconds if parts["sign"] or parts["late_sign"] else seconds
        return durations
