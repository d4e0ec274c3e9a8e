"""Grids with column numbers and no row letters. Several may stand side by side, and repeat below for each time."""

from collections.abc import Iterator

from fitbook.load.plates.cells import count_readings, is_reading
from fitbook.load.plates.sets import WellBlock, WellSet
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.times import is_time_caption, may_be_time, shows_time
from fitbook.load.plates.wells import COLUMNS, SIZE_BY_WIDTH, PlateSize, well_at

_LONGEST_GAP = 3  # empty lines between the grids of two times
_ONE = frozenset(spelling for spelling, column in COLUMNS.items() if column == 0)


def _numbered_spans(sheet: Sheet, row: int) -> list[range]:
    """Where the line counts from 1 to the width of a plate."""
    spans = []
    for start, cell in enumerate(sheet.rows[row]):
        if cell in _ONE and not sheet.is_claimed(row, start):
            width = 1
            while COLUMNS.get(sheet.cell(row, start + width)) == width:
                width += 1
            if width in SIZE_BY_WIDTH:
                spans.append(range(start, start + width))
    return [span for span in spans if len(span) == len(spans[0])]


class _Stack:
    """The grids below one header. The cells left of a grid's first line hold its time and temperature."""

    def __init__(self, sheet: Sheet, header: int, spans: list[range]) -> None:
        self.sheet = sheet
        self.header = header
        self.spans = spans
        self.size: PlateSize = SIZE_BY_WIDTH[len(spans[0])]
        self.margin = range(max(spans[0].start - 2, 0), spans[0].start)

    def stamp(self, start: int) -> str:
        """The time or the wavelength of the grid that starts on this line."""
        cell = self.sheet.cell(start, self.margin.start) if self.margin else ""
        is_stamp = shows_time(cell) or (len(self.margin) == 2 and is_reading(cell))
        return cell if is_stamp else ""

    def height(self, start: int) -> int:
        """How many lines from this one on can be rows of one grid."""
        for row in range(start, start + self.size.rows):
            margin = self.sheet.cells(row, self.margin)
            is_foreign = any(margin) if row > start else any(cell and not may_be_time(cell) for cell in margin[:-1])
            if row >= len(self.sheet.rows) or is_foreign or self._is_header(row):
                return row - start
        return self.size.rows

    def _is_header(self, row: int) -> bool:
        span = self.spans[0]
        return self.sheet.cells(row, span) == self.sheet.cells(self.header, span)

    def has_readings(self, rows: range) -> bool:
        return any(count_readings(self.sheet.cells(row, self.spans[0])) for row in rows)

    def starts(self) -> list[int]:
        starts = [self.header + 1]
        while self.stamp(starts[-1]):
            following = self.sheet.next_filled(starts[-1] + self.height(starts[-1]) - 1, _LONGEST_GAP + 1)
            if following is None or following <= starts[-1] or not self.stamp(following):
                break
            starts.append(following)
        return starts

    def add_grid(self, found: WellSet, start: int, span: range) -> None:
        for row in range(self.height(start)):
            wells = [well_at(row, column) for column in range(len(span))]
            found.extend(wells, self.sheet.cells(start + row, span), [self.sheet.lines[start + row]] * len(wells))

    def fault(self, start: int) -> str:
        sheet = self.sheet
        height = self.height(start)
        last = start + height - 1
        if not self.has_readings(range(start, last + 1)):
            return ""
        # The line that parts a grid from the next text is no row of it.
        if height == self.size.rows and not sheet.rows[last] and not sheet.is_empty(last - 1):
            height -= not sheet.is_empty(last + 1) or last > sheet.last_filled
        if height < self.size.rows:
            return (
                f"{sheet.place(start)}: the grid is cut short. It has no row letters and {height} rows, "
                f"and a plate of {self.size.columns} columns has {self.size.rows}."
            )
        if sheet.ends_mid_line and last == sheet.last_filled and len(sheet.rows[last]) < self.spans[-1].stop:
            return f"{sheet.place(last)}: the grid is cut short, since the file ends within its last row."
        below = sheet.next_filled(last, 2)
        if below is None or any(sheet.cells(below, self.margin)) or self._is_header(below):
            return ""
        if 2 * count_readings(sheet.cells(below, self.spans[0])) > self.size.columns:
            return f"{sheet.place(below)}: the grid has no row letters, and goes on past its {height} rows."
        return ""


def _block(stack: _Stack) -> WellBlock:
    sheet = stack.sheet
    starts = stack.starts()
    corners = [cell for cell in sheet.cells(stack.header, stack.margin) if cell]
    caption = next(filter(is_time_caption, corners), "")
    is_course = bool(stack.stamp(starts[0])) and (bool(caption) or shows_time(stack.stamp(starts[0])))
    bottom = starts[-1] + stack.height(starts[-1]) - 1
    block = WellBlock(
        sheet, "time course" if is_course else "grid", stack.header, bottom, stack.margin.start, stack.size
    )
    block.problem = next(filter(None, map(stack.fault, starts)), "")
    for span in stack.spans:
        own = corners if span == stack.spans[0] else []
        if is_course:
            course = block.add(own)
            course.time_caption = caption
            for start in starts:
                stack.add_grid(course, start, span)
                course.stamps += [stack.stamp(start)] * (len(course.wells) - len(course.stamps))
        else:
            for start in starts:
                stack.add_grid(block.add([*(own if len(starts) == 1 else []), stack.stamp(start)]), start, span)
    sheet.claim(range(block.top, bottom + 1), range(block.left, stack.spans[-1].stop))
    return block


def find_unlettered(sheet: Sheet) -> Iterator[WellBlock]:
    for row, cells in enumerate(sheet.rows):
        if _ONE.isdisjoint(cells) or not (spans := _numbered_spans(sheet, row)):
            continue
        stack = _Stack(sheet, row, spans)
        height = stack.height(row + 1)
        # 1, 2, 3 above a line or two of numbers is as likely to be a table of settings.
        is_plate = height >= stack.size.rows or (stack.size.columns >= 12 and height > 1)
        if is_plate and any(stack.has_readings(range(start, start + height)) for start in stack.starts()):
            yield _block(stack)
