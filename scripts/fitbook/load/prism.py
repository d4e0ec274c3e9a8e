"""Prism's .pzfx files, as the columns x, group and y."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from fitbook.errors import DataError
from fitbook.load.cells import as_cells
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.words import fold, listing, quote, suggest

EXCLUDED = "marked as excluded in Prism"
_SUMMARIES = {
    "SD": "means and SDs",
    "SDN": "means, SDs and counts",
    "SE": "means and standard errors",
    "SEN": "means, standard errors and counts",
    "CV": "means and CVs",
    "CVN": "means, CVs and counts",
}


class Value(NamedTuple):
    x: str
    group: str
    y: str
    is_excluded: bool
    row: int  # of Prism's table, from 1


class DataTable(NamedTuple):
    title: str
    summary: str  # what it holds in place of single values, if anything
    values: list[Value]


class _NoDoctype(ElementTree.TreeBuilder):
    """Entities, which can swell without bound or name other files, are declared in a DOCTYPE. Prism writes none."""

    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ElementTree.ParseError("it has a DOCTYPE")


def is_prism(source: Source) -> bool:
    start = source.data[:2048].replace(b"\x00", b"")
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<") and b"<GraphPadPrismFile" in start


def _text(element: Element | None) -> str:
    if element is None:
        return ""
    for line_break in element.iterfind(".//{*}BR"):
        line_break.text = " "
    return " ".join("".join(element.itertext()).split())


def _is_excluded(cell: Element | None) -> bool:
    return cell is not None and cell.get("Excluded") == "1"


def _x_cells(table: Element) -> dict[int, Element]:
    """By row. A grouped table has no X column, and its row titles serve."""
    for column in ("XColumn", "RowTitlesColumn"):
        cells = table.findall(f"{{*}}{column}/{{*}}Subcolumn[1]/{{*}}d")
        if any(map(_text, cells)):
            return dict(enumerate(cells, 1))
    return {}


def _values(table: Element) -> Iterator[Value]:
    x_cells = _x_cells(table)
    seen = set()
    for number, column in enumerate(table.iterfind("{*}YColumn"), 1):
        group = _text(column.find("{*}Title")) or f"Column {number}"
        if group in seen:  # to Prism they are two data sets
            group = f"{group} (column {number})"
        seen.add(group)
        for replicate in column.iterfind("{*}Subcolumn"):
            for row, cell in enumerate(replicate.iterfind("{*}d"), 1):
                if y := _text(cell):
                    x = x_cells.get(row)
                    yield Value(_text(x), group, y, _is_excluded(cell) or _is_excluded(x), row)


def data_tables(source: Source) -> list[DataTable]:
    try:
        root = ElementTree.fromstring(source.data, ElementTree.XMLParser(target=_NoDoctype()))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"{source.name} is not a Prism file that can be read: {error}.") from None
    tables = []
    for element in root:
        if element.tag.rpartition("}")[2] in ("Table", "HugeTable"):
            form = element.get("YFormat", "replicates")
            summary = "" if form == "replicates" else _SUMMARIES.get(form, "means with errors or limits")
            tables.append(DataTable(_text(element.find("{*}Title")), summary, list(_values(element))))
    return tables


def _choose(tables: list[DataTable], wanted: str | None, source: str) -> DataTable:
    if wanted is None:
        found = [table for table in tables if table.values]
    else:
        found = [table for table in tables if fold(table.title) == fold(wanted)]
        if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(tables):
            found = [tables[int(wanted) - 1]]
    if len(found) == 1:
        return found[0]
    titles = [table.title for table in tables]
    choices = f"Its tables are {listing((f'{number} {quote(title)}' for number, title in enumerate(titles, 1)), 30)}."
    if found:
        raise DataError(
            f"{source}: {len(found)} data tables could be meant. Set sheet to a title or a number.", choices
        )
    if wanted is None:
        raise DataError(f"{source} has no data table that holds values.")
    raise DataError(f"{source} has no data table {quote(wanted)}.", f"{suggest(wanted, titles)} {choices}")


def read_prism(source: Source, sheet: str | None, request: Request) -> Table:
    chosen = _choose(data_tables(source), sheet, source.name)
    where = f"{source.name}, table {quote(chosen.title)}"
    if chosen.summary:
        raise DataError(f"{where} holds {chosen.summary}. A fit needs the single values: enter them as replicates.")
    if not chosen.values:
        raise DataError(f"{where} is empty.")
    xs, groups, ys, excluded, rows = zip(*chosen.values)
    texts = ({"x": xs} if any(xs) else {}) | {"group": groups, "y": ys}
    columns = {name: as_cells(cells) for name, cells in texts.items()}
    table = Table(where, columns, len(ys), np.array(rows), "row")
    table.sample = list(ys[:200])
    table.excluded = {row: EXCLUDED for row, is_excluded in enumerate(excluded, 1) if is_excluded}
    table.order_levels("group", list(dict.fromkeys(groups)))
    table.notes.append(f"The data are Prism's table {quote(chosen.title)}.")
    table.is_reshaped = True
    table.answer(request)
    return table
