"""A time course with a small table for each well: the well and its cycles, their times, and lines of readings."""

from collections.abc import Iterator
from itertools import takewhile

from fitbook.load.plates.cells import count_readings
from fitbook.load.plates.series import is_bookkeeping
from fitbook.load.plates.sets import WellBlock, WellSet
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.times import is_time_caption
from fitbook.load.plates.wells import NAMES, parse_well

_LONGEST_GAP = 4  # lines between two wells' tables


def _well_heading(sheet: Sheet, row: int) -> int | None:
    """The well, if this line is one followed by 1, 2, ... and the next has the times."""
    if sheet.cells(row, (1, 2)) == ["1", "2"] and is_time_caption(sheet.cell(row + 1, 0)):
        return parse_well(sheet.cell(row, 0))
    return None


def _add_well(block: WellBlock, sets: dict[str, WellSet], well: int, top: int) -> None:
    sheet = block.sheet
    columns = list(takewhile(lambda column: sheet.cell(top + 1, column), range(1, len(sheet.rows[top + 1]))))
    row = top + 2
    while sheet.cell(row, 0) and count_readings(sheet.cells(row, columns)) and _well_heading(sheet, row) is None:
        label = sheet.cell(row, 0)
        if not is_bookkeeping(label):
            if label not in sets:
                sets[label] = block.add([label])
            sets[label].extend([well] * len(columns), sheet.cells(row, columns), [sheet.lines[row]] * len(columns))
            sets[label].stamps += sheet.cells(top + 1, columns)
            sets[label].time_caption = sheet.cell(top + 1, 0)
        row += 1
    block.bottom = row - 1
    sheet.claim(range(top, row), range(len(sheet.rows[top])))


def find_per_well(sheet: Sheet) -> Iterator[WellBlock]:
    headings = {row: well for row in range(len(sheet.rows)) if (well := _well_heading(sheet, row)) is not None}
    block = None
    sets: dict[str, WellSet] = {}
    wells: list[int] = []
    for row, well in headings.items():
        if block is None or well == wells[0] or row - block.bottom > _LONGEST_GAP + 1:
            if block:
                yield block
            # Every well's table has the same caption above it, so the title is above that.
            has_caption = row > 0 and "well" in sheet.cell(row - 1, 0).lower()
            block = WellBlock(sheet, "time course", row - has_caption, row, 0)
            sets = {}
            wells = []
        if well in wells:
            block.problem = f"{sheet.place(row)}: well {NAMES[well]} is named twice."
        wells.append(well)
        _add_well(block, sets, well, row)
    if block:
        yield block
