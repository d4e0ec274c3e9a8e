"""Signs that a grid's cells may not be the wells that its letters and numbers say."""

from collections import Counter
from typing import NamedTuple

from fitbook.load.plates.cells import count_readings, is_reading
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.wells import ROW_LETTERS, ROWS, SIZE_BY_WIDTH, smallest_plate, well_at


class PlateGrid(NamedTuple):
    sheet: Sheet
    header: int  # its row in the sheet
    letters_at: int  # their column in the sheet
    positions: list[int]  # the columns of the sheet that hold wells
    columns: list[int]  # of the plate, one for each position
    rows: list[int]  # of the plate
    lines: list[range]  # for each of those, its rows in the sheet

    @property
    def lacks_last_rows(self) -> bool:
        return max(self.rows) + 1 < smallest_plate([well_at(max(self.rows), max(self.columns))]).rows

    def is_full(self, line: int) -> bool:
        return 2 * count_readings(self.sheet.cells(line, self.positions)) > len(self.positions)


def _named_twice(grid: PlateGrid) -> str:
    ((column, times),) = Counter(grid.columns).most_common(1)
    if times > 1:
        return f"{grid.sheet.place(grid.header)}: the grid has column {column + 1} twice."
    seen = set()
    for row, lines in zip(grid.rows, grid.lines):
        if row in seen:
            return f"{grid.sheet.place(lines[0])}: the grid has row {ROW_LETTERS[row]} twice."
        seen.add(row)
    return ""


def _unnumbered_column(grid: PlateGrid, is_labelled: bool) -> str:
    sheet = grid.sheet
    starts = [lines[0] for lines in grid.lines]
    after = grid.positions[-1] + 1
    first = grid.positions[0] - (grid.columns[0] == 1)
    suspects = sorted(set(range(first, after)) - set(grid.positions))
    if max(grid.columns) + 2 in SIZE_BY_WIDTH and not is_labelled and not sheet.cell(grid.header, after):
        suspects.append(after)
    for position in suspects:
        if 2 * count_readings(sheet.cell(line, position) for line in starts) > len(starts):
            return f"{sheet.place(grid.header)}: cell {position + 1} should hold the number of the column below it."
    return ""


def _long_row(grid: PlateGrid, is_labelled: bool) -> str:
    sheet = grid.sheet
    if is_labelled or sheet.delimiter is None:
        return ""
    after = grid.positions[-1] + 1
    for lines in grid.lines:
        if len(sheet.rows[lines[0]]) > len(sheet.rows[grid.header]) and is_reading(sheet.cell(lines[0], after)):
            return (
                f"{sheet.place(lines[0])}: the row has more values than the grid has columns. "
                "Look for a decimal comma or a missing column number."
            )
    return ""


def _unlettered_row(grid: PlateGrid) -> str:
    sheet = grid.sheet
    problem = "it looks like a row of the grid, but has no row letter."
    has_one_line_a_row = 2 * sum(len(lines) == 1 for lines in grid.lines) > len(grid.lines)
    above = grid.lines[0][0] - 1
    if above > grid.header and grid.is_full(above) and (grid.rows[0] > 0 or not has_one_line_a_row):
        return f"{sheet.place(above)}: {problem}"
    for row, following, lines in zip(grid.rows, grid.rows[1:], grid.lines):
        if has_one_line_a_row and following > row + 1 and len(lines) > 1 and grid.is_full(lines[1]):
            return f"{sheet.place(lines[1])}: {problem}"
    below = grid.lines[-1][-1] + 1
    goes_on = ROWS.get(sheet.cell(below + 1, grid.letters_at), -1) > grid.rows[-1]
    could_be_letter = len(sheet.cell(below, grid.letters_at)) <= 2
    is_header = sheet.cells(below, grid.positions) == sheet.cells(grid.header, grid.positions)
    if grid.lacks_last_rows and grid.is_full(below) and (goes_on or could_be_letter) and not is_header:
        return f"{sheet.place(below)}: {problem}"
    return ""


def _cut_short(grid: PlateGrid) -> str:
    """A last row that stops early is a part of a plate, unless the file ends there and the other rows go on."""
    sheet = grid.sheet
    *above, last = (line for lines in grid.lines for line in lines if not sheet.is_empty(line))
    width = grid.positions[-1] + 1
    if last != sheet.last_filled or len(sheet.rows[last]) >= width or not above:
        return ""
    if all(len(sheet.rows[line]) >= width for line in above) and (sheet.ends_mid_line or grid.lacks_last_rows):
        return (
            f"{sheet.place(last)}: the grid is cut short, since the file ends within row {ROW_LETTERS[grid.rows[-1]]}. "
            "Export it again, or fill out that row with empty cells."
        )
    return ""


def fault_of(grid: PlateGrid, is_labelled: bool) -> str:
    """`is_labelled` says that the cells right of the grid name its lines."""
    return (
        _named_twice(grid)
        or _unnumbered_column(grid, is_labelled)
        or _long_row(grid, is_labelled)
        or _unlettered_row(grid)
        or _cut_short(grid)
    )
