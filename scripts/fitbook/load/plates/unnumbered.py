"""Grids with no column numbers, with or without row letters. Only their shape shows that they are plates."""

from collections.abc import Collection, Iterator
from itertools import groupby

from fitbook.load.plates.cells import is_placeholder, is_reading
from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.wells import ROWS, SIZE_BY_WIDTH, SIZES, PlateSize, row_numbers, well_at


def _are_values(cells: Collection[str]) -> bool:
    return 2 * sum(is_reading(cell) or is_placeholder(cell) for cell in cells) >= len(cells)


def _is_line_of_values(sheet: Sheet, row: int, fewest: int = 3) -> bool:
    cells = sheet.free_cells(row).values()
    return len(cells) >= fewest and _are_values(cells)


def _runs_of_values(sheet: Sheet) -> Iterator[list[int]]:
    for is_run, rows in groupby(range(len(sheet.rows)), key=lambda row: _is_line_of_values(sheet, row)):
        if is_run:
            yield list(rows)


def _runs_of_one_length(sheet: Sheet) -> Iterator[tuple[list[int], range]]:
    """Where wells were skipped, only the delimiters of the empty cells show the plate's edges."""
    for length, run in groupby(range(len(sheet.rows)), key=lambda row: len(sheet.rows[row])):
        rows = list(run)
        width = length if length in SIZE_BY_WIDTH else length - 1  # each line may end in a delimiter
        if PlateSize(len(rows), width) in SIZES and not any(sheet.cell(row, width) for row in rows):
            filled = [row for row in rows if not sheet.is_empty(row)]
            if filled and all(_is_line_of_values(sheet, row, fewest=1) for row in filled):
                yield rows, range(width)


def _block(sheet: Sheet, lines: list[int], rows: list[int], span: range) -> WellBlock:
    plate = SIZE_BY_WIDTH[len(span)]
    block = WellBlock(sheet, "grid", lines[0], lines[-1], span.start, plate if len(rows) == plate.rows else None)
    block.is_numbered = False
    found = block.add([])
    for line, row in zip(lines, rows):
        wells = [well_at(row, column) for column in range(len(span))]
        found.extend(wells, sheet.cells(line, span), [sheet.lines[line]] * len(wells))
    if sheet.ends_mid_line and lines[-1] == sheet.last_filled and len(sheet.rows[lines[-1]]) < span.stop:
        block.problem = f"{sheet.place(lines[-1])}: the grid is cut short, since the file ends within a row."
    sheet.claim(lines, range(max(span.start - 1, 0), span.stop))
    return block


def _in_run(sheet: Sheet, lines: list[int]) -> WellBlock | None:
    columns = {column for line in lines for column in sheet.free_cells(line)}
    span = range(min(columns), max(columns) + 1)
    letters = [sheet.cell(line, span.start) for line in lines]
    if all(letter in ROWS for letter in letters):
        rows = row_numbers(letters)
        plate = SIZE_BY_WIDTH.get(len(span) - 1)
        if plate is None or rows != sorted(set(rows)) or rows[-1] >= plate.rows:
            return None
        # Fewer columns than 12 may be any part of a larger plate.
        is_plate = len(rows) == plate.rows or (plate.columns >= 12 and len(rows) > 1)
        return _block(sheet, lines, rows, span[1:]) if is_plate else None
    has_names = all(sheet.cells(lines[0] - 1, span)) if lines[0] else False
    if PlateSize(len(lines), len(span)) in SIZES and not has_names and _are_values(letters):
        return _block(sheet, lines, list(range(len(lines))), span)
    return None


def find_unnumbered(sheet: Sheet) -> Iterator[WellBlock]:
    if sheet.delimiter is not None:
        for lines, span in list(_runs_of_one_length(sheet)):
            if len(span) >= 12:
                yield _block(sheet, lines, list(range(len(lines))), span)
    for lines in list(_runs_of_values(sheet)):
        if block := _in_run(sheet, lines):
            yield block
