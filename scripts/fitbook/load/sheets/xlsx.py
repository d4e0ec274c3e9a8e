"""xlsx. A sheet's XML is searched and not parsed, which would take longer than reading its cells."""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from xml.etree import ElementTree

from fitbook.load.sheets.package import (
    BUILT_IN_CLOCKS,
    BUILT_IN_DURATION,
    Package,
    Position,
    is_clock_format,
    is_sparse,
    with_members,
)

WORKBOOK = "xl/workbook.xml"
_RELATIONS = "xl/_rels/workbook.xml.rels"
_STYLES = "xl/styles.xml"
_PAST_COLUMN_Z = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')  # with content: a cell that has only a format ends in />
_ROW_OF_CELL = re.compile(rb' r="[A-Z]+(\d+)"')
_FAR_CELL = re.compile(rb'<((?:\w+:)?c)\b[^>]*? r="(?:[A-Z]{3}\d+|[A-Z]+\d{4,})"[^>/]*>.*?</\1>', re.DOTALL)
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c(?P<attributes> [^>]*r="(?P<column>[A-Z]+)(?P<row>\d+)"[^>/]*)>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v\b[^>/]*>(?P<result>[^<]*)|(?P<inline><(?:\w+:)?is>))?"
)


def _column_index(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _span(xml: bytes) -> int:
    """The cells from A1 to the last one with content, counting at least the columns A to Z."""
    end_of_last_cell = xml.rfind(b"c>", 0, xml.rfind(b"sheetData>"))
    last_cell = _ROW_OF_CELL.match(xml, xml.rfind(b' r="', 0, max(end_of_last_cell, 0)))
    rows = int(last_cell[1]) if last_cell else 0
    columns = 1 + max(map(_column_index, {b"Z", *_PAST_COLUMN_Z.findall(xml)}))
    return rows * columns


class Xlsx(Package):
    def __init__(self, data: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(data)
        self.archive = archive
        self.workbook = ElementTree.fromstring(archive.read(WORKBOOK))
        # Names within a package match in any case.
        self.members = {name.lower(): name for name in archive.namelist()}
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(archive.read(_RELATIONS))}
        self.paths: dict[str, str] = {}
        for sheet in self.workbook.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            path = posixpath.join("/xl", targets.get(link, "")).lstrip("/").lower()
            if path in self.members:
                self.paths[sheet.get("name", "")] = self.members[path]

    def sparse_spans(self) -> dict[str, int]:
        spans = {}
        for name, path in self.paths.items():
            xml = self.archive.read(path)
            if is_sparse(span := _span(xml), xml):
                spans[name] = span
        return spans

    def clipped(self, sheets: Collection[str]) -> bytes:
        paths = [self.paths[name] for name in sheets]
        replacements = {path: _FAR_CELL.sub(b"", self.archive.read(path)) for path in paths}
        return with_members(self.archive, replacements) if replacements else self.data

    def uncalculated(self, sheet: str) -> Iterator[Position]:
        xml = self.archive.read(self.paths[sheet]) if sheet in self.paths else b""
        if not any(tag in xml for tag in (b"<f>", b"<f ", b":f>", b":f ")):
            return
        zeros: dict[int, list[Position]] = defaultdict(list)
        columns_with_results = set()
        for cell in _FORMULA_CELL.finditer(xml):
            column = _column_index(cell["column"])
            position = (int(cell["row"]) - 1, column)
            if cell["inline"] or cell["result"] not in (None, b"", b"0"):
                columns_with_results.add(column)
            elif cell["result"] == b"0":
                zeros[column].append(position)
            elif b't="str"' not in cell["attributes"]:  # which marks the result ""
                yield position
        # XlsxWriter stores 0 for every result, and asks to be recalculated. So do some programs that store true
        # results, but their formulas are not 0 all the way down.
        settings = self.workbook.find("{*}calcPr")
        if settings is not None and settings.get("fullCalcOnLoad") in ("1", "true"):
            for column, positions in zeros.items():
                if column not in columns_with_results and (len(positions) > 1 or not columns_with_results):
                    yield from positions

    def with_clocks_as_durations(self) -> bytes | None:
        if _STYLES not in self.members:
            return None
        styles = ElementTree.fromstring(self.archive.read(self.members[_STYLES]))
        clocks = set(map(str, BUILT_IN_CLOCKS))
        for own in styles.iterfind("{*}numFmts/{*}numFmt"):
            clocks.discard(own.get("numFmtId", ""))
            if is_clock_format(own.get("formatCode", "")):
                clocks.add(own.get("numFmtId", ""))
        changed = [style for style in styles.iterfind("{*}cellXfs/{*}xf") if style.get("numFmtId") in clocks]
        for style in changed:
            style.set("numFmtId", str(BUILT_IN_DURATION))
        return with_members(self.archive, {self.members[_STYLES]: ElementTree.tostring(styles)}) if changed else None
