"""A header of wells, and below it a line for each time or each kind of reading."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from fitbook.load.plates.cells import count_readings, is_placeholder
from fitbook.load.plates.series import WellSeries, add_courses, add_single, time_field
from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.times import is_time_caption, may_be_time, shows_time
from fitbook.load.plates.wells import NAMES, parse_well

_NAME_LINES = 2  # between the wells and their first readings
_LONGEST_GAP = 2  # empty lines


def wells_in_line(sheet: Sheet, row: int) -> dict[int, int]:
    """By column."""
    named = {column: cell for column, cell in sheet.free_cells(row).items() if cell[0].isalpha() or cell[-1] == ")"}
    return {column: well for column, cell in named.items() if (well := parse_well(cell)) is not None}


def _first_readings(sheet: Sheet, header: int, columns: list[int]) -> int | None:
    rows = islice(sheet.filled_below(header, _LONGEST_GAP), _NAME_LINES + 1)
    return next((row for row in rows if count_readings(sheet.cells(row, columns))), None)


def _lines_below(sheet: Sheet, first: int, columns: list[int]) -> list[int]:
    rows = [first]
    for row in sheet.filled_below(first, _LONGEST_GAP):
        values = sheet.cells(row, columns)
        is_timed = any(map(may_be_time, sheet.cells(row, range(columns[0]))))
        readings = count_readings(values)
        words = sum(not is_placeholder(cell) for cell in values) - readings
        if row == rows[-1] + 1:
            is_more = is_timed or readings > words
        else:  # past an empty line, a number alone is the next block's title
            is_more = readings > words and (is_timed or 2 * readings > len(values))
        if not is_more or sheet.is_claimed(row, columns[0]) or len(wells_in_line(sheet, row)) > 1:
            break
        rows.append(row)
    return rows


def _side_by_side(wells: dict[int, int]) -> list[list[int]]:
    """The columns of each table. A new one starts where the first well comes again, with others in between."""
    first = next(iter(wells.values()))
    tables: list[list[int]] = []
    for column, well in wells.items():
        if not tables or (well == first and len(tables[-1]) > 1):
            tables.append([])
        tables[-1].append(column)
    return tables


def _restarts(series: list[WellSeries], times_at: int) -> Iterator[list[WellSeries]]:
    """Split where the first time comes again after an empty line, as it does for a second wavelength."""
    start = 0
    gaps = [below.lines[0] - above.lines[0] for above, below in pairwise(series)]
    usual = min(gaps, default=1)
    for index, gap in enumerate(gaps, 1):
        is_first_time = series[index].heads[times_at] == series[0].heads[times_at]
        if gap > usual and is_first_time and count_readings(series[index].cells):
            yield series[start:index]
            start = index
    yield series[start:]


def block_across(sheet: Sheet, header: int, wells: dict[int, int]) -> WellBlock | None:
    columns = list(wells)
    first = _first_readings(sheet, header, columns)
    if first is None:
        return None
    left = range(columns[0])
    is_timed = any(map(is_time_caption, sheet.cells(header, left))) or any(map(shows_time, sheet.cells(first, left)))
    others = sum(column > columns[0] and column not in wells for column in sheet.free_cells(header))
    if len(wells) < (1 if is_timed else 3) or others > len(wells):
        return None
    # C1, C2, ... above the rows A and B are a grid's columns.
    if [sheet.cell(row, columns[0] - 1) for row in (first, first + 1)] == ["A", "B"]:
        return None
    rows = _lines_below(sheet, first, columns)
    block = WellBlock(sheet, "list", header, rows[-1], 0)
    margin: list[int] = []
    after = 0
    for table in _side_by_side(wells):
        between = [
            column for column in range(after, table[0]) if any(sheet.cell(row, column) for row in (header, first))
        ]
        margin = between or margin
        after = table[-1] + 1
        _add_sets(block, [wells[column] for column in table], table, margin, rows)
    sheet.claim(range(header, rows[-1] + 1), range(columns[-1] + 1))
    return block


def _add_sets(block: WellBlock, wells: list[int], columns: list[int], margin: list[int], rows: list[int]) -> None:
    sheet = block.sheet
    captions = []
    for column in margin:
        above = [sheet.cell(row, column) for row in range(block.top, rows[0])]
        captions.append(next(filter(is_time_caption, above), above[0]))
    series = [
        WellSeries(sheet.cells(row, margin), sheet.cells(row, columns), [sheet.lines[row]] * len(columns))
        for row in rows
    ]
    block.heading += [caption for caption in captions if caption and caption not in block.heading]
    ((well, times),) = Counter(wells).most_common(1)
    if times > 1:
        block.problem = f"{sheet.place(block.top)}: well {NAMES[well]} is named twice."
    lengths = [len(sheet.rows[row]) for row in rows[-2:]]
    if sheet.ends_mid_line and rows[-1] == sheet.last_filled and lengths[-1] <= columns[-1] < lengths[0]:
        block.problem = f"{sheet.place(rows[-1])}: the file is cut short within this line. Delete the line."
    times_at = time_field(series, captions)
    if times_at is None:
        for one in series:
            add_single(block, wells, one, captions)
        return
    for course in _restarts(series, times_at):
        add_courses(block, wells, course, captions, times_at)
