"""A column of wells, and beside it a column for each time or each kind of reading."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fitbook.load.plates import cells
from fitbook.load.plates.across import block_across, wells_in_line
from fitbook.load.plates.repeats import add_listed, named_twice
from fitbook.load.plates.series import WellSeries, add_courses, is_bookkeeping, time_field
from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.times import is_time_caption, may_be_time, shows_time
from fitbook.load.plates.wells import COLUMNS, LARGEST, ROWS, parse_well, position, well_at

_HEADER_REACH = 8  # lines above the first well, empty ones included
_CAPTION_REACH = 4  # of those, lines that hold anything
_LONGEST_GAP = 2  # empty lines within a list
_STATISTIC = re.compile(r"average|avg\.?|mean|median|sd|std\.? ?dev\.?|cv ?%?|total|sum", re.IGNORECASE)
_LIKE_A_WELL = re.compile(r"[A-Za-z]{1,2}\d+")
_MISTYPED = re.compile(r"\w{1,3}")
_NAME_AND_TIME = re.compile(r"(?P<name>.{0,200}?) ?\d{1,5} - (?P<time>\d.*)")  # Raw Data (600) 2 - 0 h 15 min


class _WellColumn(NamedTuple):
    """Where a list names its wells: in one column, or in one for the row and another for the number."""

    sheet: Sheet
    column: int
    numbers_at: int | None = None

    def well(self, row: int) -> int | None:
        cell = self.sheet.cell(row, self.column)
        if self.numbers_at is None:
            return parse_well(cell)
        plate_row = ROWS.get(cell, COLUMNS.get(cell))
        plate_column = COLUMNS.get(self.sheet.cell(row, self.numbers_at))
        if plate_row is None or plate_row >= LARGEST.rows or plate_column is None:
            return None
        return well_at(plate_row, plate_column)

    def caption_row(self, first: int) -> int | None:
        caption = cells.WELL_CAPTION if self.numbers_at is None else cells.ROW_CAPTION
        for row in islice(self.sheet.filled_above(first, _HEADER_REACH), _CAPTION_REACH):
            if self.sheet.is_claimed(row, self.column):
                return None
            if caption.fullmatch(self.sheet.cell(row, self.column)):
                return row
        return None


def _listed_rows(at: _WellColumn, first: int) -> tuple[list[int], list[int]]:
    """The lines that name a well, and those among them that hold numbers and should name one."""
    sheet = at.sheet
    rows = [first]
    strays: list[int] = []
    pending: list[int] = []
    for row in sheet.filled_below(first, _LONGEST_GAP):
        cell = sheet.cell(row, at.column)
        if sheet.is_claimed(row, at.column):
            break
        if at.well(row) is not None:
            rows.append(row)
            strays += pending
            pending = []
        elif _LIKE_A_WELL.fullmatch(cell) and row == rows[-1] + 1 and cells.count_readings(sheet.rows[row]):
            strays.append(row)
        elif not _STATISTIC.fullmatch(cell):
            is_header = cell == sheet.cell(first - 1, at.column) != "" or any(map(is_bookkeeping, sheet.rows[row]))
            is_apart = sheet.is_empty(row - 1) and not sheet.is_empty(first + 1)
            if is_header or is_apart or not cells.count_readings(sheet.rows[row]) or len(pending) > _HEADER_REACH:
                break
            pending.append(row)
    return rows, strays


def _columns(at: _WellColumn, rows: list[int], caption_row: int | None) -> range:
    """The list's columns. Another list may stand beside it, under the same caption."""
    sheet = at.sheet
    start = at.column
    while start > 0 and not sheet.is_claimed(rows[0], start - 1):
        start -= 1
    stop = max(len(sheet.rows[row]) for row in rows)
    for column in range(at.column + 1, stop):
        if caption_row is None:
            is_twin = not sheet.cell(rows[0], column - 1) and parse_well(sheet.cell(rows[0], column)) is not None
        else:
            is_twin = sheet.cell(caption_row, column) == sheet.cell(caption_row, at.column)
        if is_twin or sheet.is_claimed(rows[0], column):
            return range(start, column - (at.column - start))
    return range(start, stop)


def _header_rows(at: _WellColumn, first: int, measured: list[int]) -> list[int]:
    """From the top. `measured` has the columns that hold numbers."""
    sheet = at.sheet
    caption_row = at.caption_row(first)
    rows: list[int] = []
    for row in sheet.filled_above(first, _HEADER_REACH):
        if _STATISTIC.fullmatch(sheet.cell(row, at.column)):
            continue
        heads = sheet.cells(row, measured)
        covers = 2 * sum(map(bool, heads)) > len(measured) and not sheet.is_claimed(row, at.column)
        is_timed = any(map(is_time_caption, sheet.rows[row])) or any(map(shows_time, heads))
        if caption_row is not None:
            belongs = row >= caption_row or (covers and is_timed and len(measured) > 2)
        elif sheet.cell(row, at.column).endswith(":") and len(measured) == 1:
            belongs = False  # a setting and its value
        else:
            belongs = covers and (not rows or len(measured) > 2 or (len(measured) == 2 and is_timed))
        if not belongs:
            break
        rows.append(row)
    return rows[::-1]


def _with_times_apart(series: list[WellSeries]) -> list[WellSeries] | None:
    """Split headers that hold both a name and a time."""
    found = [_NAME_AND_TIME.fullmatch(one.heads[0]) for one in series]
    timed = [match if match and shows_time(match["time"]) else None for match in found]
    if sum(map(bool, timed)) < 2:
        return None
    return [
        one._replace(heads=[match["name"], match["time"]] if match else [one.heads[0], ""])
        for one, match in zip(series, timed)
    ]


def _block_down(at: _WellColumn, rows: list[int], strays: list[int]) -> WellBlock:
    sheet = at.sheet
    span = _columns(at, rows, at.caption_row(rows[0]))
    by_column = zip(*(sheet.cells(row, span) for row in rows))
    others = set(span) - {at.column, at.numbers_at}
    values = {column: list(found) for column, found in zip(span, by_column) if column in others and any(found)}
    measured = [column for column, found in values.items() if cells.are_readings(found)]
    header = _header_rows(at, rows[0], measured)
    # A caption such as Time [s] heads its line only if it does not head a column of times.
    margin = [column for column in span if not any(map(may_be_time, values.get(column, ())))]
    captions = [next(filter(is_time_caption, sheet.cells(row, margin)), sheet.cell(row, at.column)) for row in header]
    lines = [sheet.lines[row] for row in rows]
    series = [WellSeries([sheet.cell(row, column) for row in header], found, lines) for column, found in values.items()]
    if len(header) == 1 and (apart := _with_times_apart(series)):
        series = apart
        captions = ["", ""]
    block = WellBlock(sheet, "list", min([*header, rows[0]]), rows[-1], span.start)
    wells = [well for row in rows if (well := at.well(row)) is not None]
    times_at = time_field(series, captions)
    if times_at is None:
        add_listed(block, wells, series)
    else:
        add_courses(block, wells, series, captions, times_at)
        block.problem = named_twice(wells, wells, lines, sheet.line_word)
    mistyped = [row for row in header[1:] if _MISTYPED.fullmatch(sheet.cell(row, at.column))]
    for row in (*mistyped, *strays):
        if cells.count_readings(sheet.cells(row, measured)):
            block.problem = f"{sheet.place(row)}: it has readings, but names no well of a plate."
            break
    sheet.claim(range(block.top, block.bottom + 1), span)
    return block


def _split_wells(sheet: Sheet, row: int) -> tuple[_WellColumn, int] | None:
    """If this line has the captions Row and Column: those columns, and the first line that they name a well on."""
    words = {column: cell for column, cell in sheet.free_cells(row).items() if cell[0].isalpha()}
    letters_at = [column for column, cell in words.items() if cells.ROW_CAPTION.fullmatch(cell)]
    numbers_at = [column for column, cell in words.items() if cells.COLUMN_CAPTION.fullmatch(cell)]
    if not letters_at or not numbers_at:
        return None
    at = _WellColumn(sheet, letters_at[0], numbers_at[0])
    first = next((below for below in range(row + 1, row + _HEADER_REACH) if at.well(below) is not None), None)
    return None if first is None else (at, first)


def _is_plausible(at: _WellColumn, rows: list[int]) -> bool:
    """With no caption, names such as S1 or T2 are more likely samples than the last rows of 1,536 wells."""
    wells = {well for row in rows if (well := at.well(row)) is not None}
    is_timed = any(any(map(is_time_caption, at.sheet.rows[row])) for row in at.sheet.filled_above(rows[0], 3))
    return len(wells) >= (1 if is_timed else 3) and position(min(wells))[0] < 16


def find_lists(sheet: Sheet) -> Iterator[WellBlock]:
    """Wells down or across."""
    tried_until: dict[int, int] = {}  # by column
    for row in range(len(sheet.rows)):
        if split := _split_wells(sheet, row):
            at, first = split
            yield _block_down(at, *_listed_rows(at, first))
        wells = wells_in_line(sheet, row)
        candidates = [_WellColumn(sheet, column) for column in wells if row > tried_until.get(column, -1)]
        captions = {at: sheet.cell(above, at.column) for at in candidates if (above := at.caption_row(row)) is not None}
        # Beside Well, a column Well ID holds the names of samples.
        captioned = sorted(captions, key=lambda at: captions[at].lower().endswith(("id", "name")))
        if wells and not captioned and (block := block_across(sheet, row, wells)):
            yield block
            continue
        for at in captioned or candidates:
            if sheet.is_claimed(row, at.column):
                continue
            rows, strays = _listed_rows(at, row)
            tried_until[at.column] = rows[-1]
            if captioned or _is_plausible(at, rows):
                yield _block_down(at, rows, strays)
