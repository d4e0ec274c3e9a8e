"""The tables of a folder as one Excel workbook, with the headline results on its first sheet."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from fitbook.render.export.csv_tables import as_typed
from fitbook.render.stamp import WORKBOOK_DATE, WORKBOOK_TITLE
from fitbook.tables import COLUMNS, HEADLINES, PREPARED, is_text
from fitbook.words import listing

MOST_ROWS = 200_000  # in a sheet
_HEADERS = {
    "conf_low": "Lower {level} limit",
    "conf_high": "Upper {level} limit",
}
_FROM_MODEL_ON = COLUMNS[HEADLINES][2:]
_ROUNDED = ("estimate", "conf_low", "conf_high")
_ROWS_TO_MEASURE = 200
_WIDEST = 60  # characters
_NOTE_WIDTH = 110


class ByColumns(NamedTuple):
    by: Sequence[str] = ()
    levels: Mapping[str, Sequence[str]] = {}  # of each group


def _number(text: str, exactly: bool) -> float | str:
    """`exactly`: only if it would print as it is, so that the name 007 or 1e5 stays a name."""
    try:
        value = float(text)
    except ValueError:
        return text
    if math.isinf(value) and not exactly:
        return "∞" if value > 0 else "−∞"
    return value if math.isfinite(value) and (not exactly or text in (repr(value), f"{value:.15g}")) else text


def _cell(table: str, column: str, text: str) -> Any:
    text = as_typed(text)
    if table == PREPARED:
        return _number(text, exactly=True) if column != "dataset" else text
    if is_text(table, column):
        return text
    return text == "True" if text in ("True", "False") else _number(text, exactly=False)


def _read(path: Path, grouping: ByColumns) -> tuple[list[str], list[list[Any]]] | None:
    """None if the table is too long for a sheet."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *lines = islice(csv.reader(file), MOST_ROWS + 2)
    if len(lines) > MOST_ROWS:
        return None
    header = list(map(as_typed, header))
    table = path.stem
    rows = [[_cell(table, column, text) for column, text in zip(header, line)] for line in lines]
    if grouping.by and header[1] == "group" and table != PREPARED:
        for row in rows:
            row[1:2] = [_number(level, exactly=True) for level in grouping.levels.get(row[1], [""] * len(grouping.by))]
        header[1:2] = grouping.by
    return header, rows


class _Book:
    def __init__(self) -> None:
        import xlsxwriter

        self.file = io.BytesIO()
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        self.book = xlsxwriter.Workbook(self.file, options)
        self.book.set_properties({"created": WORKBOOK_DATE})
        self.bold = self.book.add_format({"bold": True, "bottom": 1, "bg_color": "#f4f6f8"})
        self.title = self.book.add_format({"bold": True, "font_size": 14})
        self.wrapped = self.book.add_format({"text_wrap": True, "valign": "top"})
        self.digits = [self.book.add_format({"num_format": "#,##0" + "." * bool(k) + "0" * k + "_)"}) for k in range(8)]
        self.scientific = self.book.add_format({"num_format": "0.000E+00_)"})

    def _four_digits(self, value: float) -> Any:
        """Only as it is shown: the cell keeps every digit."""
        decimals = 3 - math.floor(math.log10(abs(value))) if value else 0
        return self.digits[max(decimals, 0)] if -6 < decimals < len(self.digits) else self.scientific

    def table(
        self, sheet: Any, top: int, header: list[str], rows: list[list[Any]], rounded: Iterable[int] = ()
    ) -> None:
        rounded = set(rounded)
        for column, name in enumerate(header):
            sheet.write_string(top, column, name, self.bold)
            cells = (row[column] for row in rows[:_ROWS_TO_MEASURE])
            widest = max((len(cell) if isinstance(cell, str) else 10 for cell in cells), default=0)
            sheet.set_column(column, column, min(max(widest, len(name) + 2) + 2, _WIDEST))
        for line, row in enumerate(rows, top + 1):
            for column, value in enumerate(row):
                if isinstance(value, bool):
                    sheet.write_boolean(line, column, value)
                elif isinstance(value, float):
                    sheet.write_number(line, column, value, self._four_digits(value) if column in rounded else None)
                elif value:
                    sheet.write_string(line, column, value)  # never read as a formula or a link
        sheet.autofilter(top, 0, top + len(rows), len(header) - 1)
        sheet.freeze_panes(top + 1, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def results(self, sheet: Any, note: str, header: list[str], rows: list[list[Any]], level: str) -> None:
        # A column that is empty says nothing, and one dataset's name is in the title.
        kept = [
            index
            for index, name in enumerate(header)
            if any(row[index] != "" for row in rows) and (index or len({row[0] for row in rows}) > 1)
        ]
        # The user's `by` columns stand between `dataset` and `model`, and keep their names, whatever those are.
        own = len(header) - len(_FROM_MODEL_ON)
        numbers = [place for place, index in enumerate(kept) if index >= own and header[index] in _ROUNDED]
        names = [
            name if 0 < index < own and name != "group" else _HEADERS.get(name, name.capitalize()).format(level=level)
            for index, name in enumerate(header)
        ]
        if note:
            sheet.merge_range(1, 0, 1, max(len(kept) - 1, 1), "", self.wrapped)
            sheet.write_string(1, 0, note, self.wrapped)
            sheet.set_row(1, 15 * min(len(note) // _NOTE_WIDTH * 3 // 2 + 1, 12))
        self.table(sheet, 2, [names[index] for index in kept], [[row[i] for i in kept] for row in rows], numbers)


def workbook(folder: Path, tables: Sequence[str], title: str, note: str, level: str, grouping: ByColumns) -> bytes:
    """`folder` holds these tables as CSV."""
    book = _Book()
    first = book.book.add_worksheet("Results")
    first.write_string(0, 0, WORKBOOK_TITLE + title, book.title)  # as the first text, where a stamp looks for it
    too_long = []
    for table in (table for table in tables if table != HEADLINES):
        found = _read(folder / f"{table}.csv", grouping)
        if found is None:
            too_long.append(f"{table}.csv")
        elif found[1]:
            book.table(book.book.add_worksheet(table), 0, *found)
    headlines = _read(folder / f"{HEADLINES}.csv", grouping)
    too_long += [] if headlines else [f"{HEADLINES}.csv"]
    if too_long:
        note += f" Too long for a sheet, and so only in the folder tables: {listing(too_long)}."
    header, rows = headlines if headlines and headlines[1] else (["dataset", "result"], [["", "No results"]])
    book.results(first, note.strip(), header, rows, level)
    book.book.close()
    return book.file.getvalue()
