"""Grids with a letter before each row and a number above each column. A row may have several lines."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from fitbook.load.plates.cells import is_reading
from fitbook.load.plates.grid_faults import PlateGrid, fault_of
from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.wells import COLUMNS, ROWS, SIZE_BY_WIDTH, SIZES, row_numbers, smallest_plate, well_at

_HEADER_REACH = 4  # lines above the first letter
_LONGEST_GAP = 3  # empty lines within a grid
_USUAL_ROWS = 8  # a few wells may be a part of 96
_LETTERS = frozenset(ROWS)


class _Header(NamedTuple):
    row: int
    positions: list[int]  # in the sheet
    columns: list[int]  # of the plate


def _column_numbers(sheet: Sheet, row: int, start: int) -> _Header:
    """The numbers from this cell on, up to where they begin again."""
    header = _Header(row, [], [])
    position = start
    while True:
        column = COLUMNS.get(sheet.cell(row, position))
        if column is None and header.columns and COLUMNS.get(sheet.cell(row, position + 1), -1) > header.columns[-1]:
            position += 1  # a spacer
            continue
        if column is None or (len(header.columns) > 1 and column == header.columns[0]):
            return header
        header.positions.append(position)
        header.columns.append(column)
        position += 1


def _header_above(sheet: Sheet, row: int, letters_at: int) -> _Header | None:
    for above in list(sheet.filled_above(row, _HEADER_REACH))[:2]:
        corner = sheet.cell(above, letters_at)
        if sheet.is_claimed(above, letters_at + 1) or _is_earlier_row(sheet, above, row, letters_at):
            return None
        header = _column_numbers(sheet, above, letters_at + 1)
        if COLUMNS.get(corner) == 0 and header.columns[:1] == [1]:
            # There is no corner cell, as when spaces part the cells, so each number stands one cell too far left.
            header = _column_numbers(sheet, above, letters_at)
            return header._replace(positions=[position + 1 for position in header.positions])
        if not header.columns:
            # A label may stand between the letter and the readings, or the number 1 may be damaged.
            later = _column_numbers(sheet, above, letters_at + 2)
            header = later if later.columns[:2] == [1, 2] or not is_reading(sheet.cell(row, letters_at + 1)) else header
        if len(header.columns) == 1:
            is_one_column = not is_reading(sheet.cell(row, header.positions[0] + 1))
            return header if is_one_column and sheet.cell(row + 1, letters_at) in ROWS else None
        # A header with a number twice is still a header, whose fault is to be named.
        if header.columns and 4 * len(set(header.columns)) >= 3 * len(header.columns):
            return header
    return None


def _is_earlier_row(sheet: Sheet, above: int, row: int, letters_at: int) -> bool:
    """Whether the line above is a row of small numbers, and not a header whose corner is a name such as x."""
    corner = sheet.cell(above, letters_at)
    if corner not in ROWS:
        return False
    follows_a_letter = sheet.cell(above - 1, letters_at) in ROWS and not sheet.is_claimed(above - 1, letters_at)
    return follows_a_letter or ROWS[corner] <= ROWS[sheet.cell(row, letters_at)]


def _starts_a_grid(sheet: Sheet, row: int, letters_at: int, header: _Header) -> bool:
    columns = _column_numbers(sheet, row, header.positions[0]).columns
    counts_up = len(columns) > 1 and all(right == left + 1 for left, right in pairwise(columns))
    below = sheet.next_filled(row, 2)
    beside = sheet.cell(row, header.positions[-1] + 1)
    is_labelled = beside not in COLUMNS and beside not in ("", sheet.cell(header.row, header.positions[-1] + 1))
    return counts_up and not is_labelled and below is not None and sheet.cell(below, letters_at) in ROWS


def _ends_before(letter: str, seen: list[str], header: _Header, after_gap: bool) -> bool:
    """Whether this letter belongs to something else: another grid, or a line of statistics called N."""
    last = row_numbers(seen)[-1]
    if letter == seen[-1]:
        return False
    if letter == seen[0]:
        return after_gap or any(last + 1 == size.rows for size in SIZES)
    row = row_numbers([*seen, letter])[-1]
    return row > last + 1 and row >= max(smallest_plate([well_at(last, max(header.columns))]).rows, _USUAL_ROWS)


def _lettered_lines(sheet: Sheet, first: int, letters_at: int, header: _Header) -> tuple[list[int], int]:
    """The lines that have a letter, and the first line that cannot be part of the grid."""
    lettered = [first]
    seen = [sheet.cell(first, letters_at)]
    last_filled = first
    for row in range(first + 1, len(sheet.rows)):
        letter = sheet.cell(row, letters_at)
        if row - last_filled > _LONGEST_GAP + 1 or (letter and letter not in ROWS):
            return lettered, row
        if letter:
            if _ends_before(letter, seen, header, after_gap=row > last_filled + 1):
                return lettered, row
            lettered.append(row)
            if letter not in seen:
                seen.append(letter)
        elif _starts_a_grid(sheet, row, letters_at, header):
            return lettered, row
        if letter or any(sheet.cells(row, header.positions)):
            last_filled = row
    return lettered, len(sheet.rows)


def _grid(sheet: Sheet, first: int, letters_at: int, header: _Header) -> PlateGrid:
    lettered, end = _lettered_lines(sheet, first, letters_at, header)
    # A letter that is merged over its row's lines stands on each of them.
    runs = [list(run) for _, run in groupby(lettered, key=lambda row: sheet.cell(row, letters_at))]
    starts = [run[0] for run in runs] if len({len(run) for run in runs}) == 1 else lettered
    lines = [range(start, stop) for start, stop in pairwise(starts)]
    if lines:
        stop = min(starts[-1] + max(map(len, lines)), end)
    else:
        unlabelled = (row for row in range(first + 1, end) if not sheet.cell(row, header.positions[-1] + 1))
        stop = max(next(unlabelled, end), lettered[-1] + 1)
    lines.append(range(starts[-1], stop))
    rows = row_numbers([sheet.cell(start, letters_at) for start in starts])
    return PlateGrid(sheet, header.row, letters_at, header.positions, header.columns, rows, lines)


def _line_labels(grid: PlateGrid) -> dict[int, str]:
    """What each line of a row holds, where the cells beside the grid say so alike for every row."""
    sheet = grid.sheet
    filled = [[line for line in lines if any(sheet.cells(line, grid.positions))] for lines in grid.lines]
    for position in (grid.positions[-1] + 1, grid.positions[0] - 1):
        if position == grid.letters_at or sheet.cell(grid.header, position) in COLUMNS:
            continue
        labels = {line: sheet.cell(line, position) for lines in filled for line in lines}
        distinct_in_rows = all(len({labels[line] for line in lines}) == len(lines) for lines in filled)
        if all(labels.values()) and distinct_in_rows and len(set(labels.values())) <= max(map(len, grid.lines)):
            return labels
    return {}


def _block(grid: PlateGrid) -> WellBlock:
    sheet = grid.sheet
    left = grid.letters_at if grid.positions[0] - grid.letters_at <= 2 else grid.positions[0]
    block = WellBlock(sheet, "grid", grid.header, grid.lines[-1][-1], left)
    labels = _line_labels(grid)
    corners = [cell for cell in sheet.cells(grid.header, range(left, grid.positions[0])) if cell not in COLUMNS]
    sets = {}
    for row, lines in zip(grid.rows, grid.lines):
        wells = [well_at(row, column) for column in grid.columns]
        filled = [line for line in lines[1:] if any(sheet.cells(line, grid.positions))]
        for line in [lines[0], *filled]:
            if labels and line not in labels:
                continue
            key = labels[line] if labels else line - lines[0]
            if key not in sets:
                sets[key] = block.add([labels.get(line, "")])
            sets[key].extend(wells, sheet.cells(line, grid.positions), [sheet.lines[line]] * len(wells))
    if labels and len(sets) > 1:
        block.heading += filter(None, corners)
    else:
        block.sets[0].labels += filter(None, corners)
    block.problem = fault_of(grid, bool(labels))
    plate = SIZE_BY_WIDTH.get(len(grid.columns))
    if plate and max(grid.columns) < plate.columns and grid.rows == list(range(len(grid.rows))):
        block.size = plate if len(grid.rows) == plate.rows else None
        block.open_rows = range(len(grid.rows), plate.rows) if block.bottom >= sheet.last_filled else range(0)
    sheet.claim(range(block.top, block.bottom + 1), range(left, grid.positions[-1] + 1 + bool(labels)))
    return block


def _grids_beside(sheet: Sheet, row: int, header: _Header) -> Iterator[_Header]:
    """This header, and those to its right that share its letters."""
    while True:
        yield header
        after = header.positions[-1] + 1
        start = after if sheet.cell(header.row, after) else after + 1
        following = _column_numbers(sheet, header.row, start)
        has_own_letters = start > after and sheet.cell(row, after) in ROWS
        if following.columns != header.columns or has_own_letters:
            return
        header = following


def find_grids(sheet: Sheet) -> Iterator[WellBlock]:
    for row, cells in enumerate(sheet.rows):
        if _LETTERS.isdisjoint(cells):
            continue
        for column, cell in enumerate(cells):
            if cell in ROWS and not sheet.is_claimed(row, column) and (first := _header_above(sheet, row, column)):
                for header in _grids_beside(sheet, row, first):
                    yield _block(_grid(sheet, row, column, header))
