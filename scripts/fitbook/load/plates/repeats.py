"""A list that names a well on several lines: once for each plate, channel or time."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from fitbook.load.plates import cells
from fitbook.load.plates.series import WellSeries, is_bookkeeping
from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.times import is_time_caption, may_be_time, stated_unit
from fitbook.load.plates.wells import NAMES


def _name(column: WellSeries) -> str:
    return next(filter(None, column.heads), "")


def _is_counter(column: WellSeries) -> bool:
    return all(map(str.isdecimal, column.cells)) and "1" in column.cells


def _distinct(wells: list[int], columns: Sequence[WellSeries]) -> int:
    return len(set(zip(wells, *(column.cells for column in columns))))


def _telling_apart(wells: list[int], keys: list[WellSeries], candidates: list[WellSeries]) -> list[WellSeries]:
    """`keys`, and those of the candidates that tell further lines of one well apart."""
    keys = list(keys)
    for column in candidates:
        if _distinct(wells, [*keys, column]) > _distinct(wells, keys):
            keys.append(column)
    return keys


def _time_columns(wells: list[int], keys: list[WellSeries], columns: list[WellSeries]) -> list[int]:
    """The positions of the columns that make the list a time course. The time of one reading of each well does not."""
    once = _distinct(wells, keys)
    if 4 * once > 3 * len(wells):
        return []
    timed = [
        index
        for index, column in enumerate(columns)
        if is_time_caption(_name(column)) and all(map(may_be_time, filter(None, column.cells)))
        if _distinct(wells, [*keys, column]) > once
    ]
    return [index for index in timed if stated_unit(_name(columns[index]))] or timed


def _holds_no_readings(column: WellSeries, keys: list[WellSeries]) -> bool:
    """A column called Reading or Fluor may hold readings after all. Then it differs from line to line."""
    name = _name(column)
    if cells.CYCLE_CAPTION.fullmatch(name) or cells.CHANNEL_CAPTION.fullmatch(name):
        return any(column is key for key in keys) or 2 * len(set(column.cells)) <= len(column.cells) + 1
    return is_bookkeeping(name)


def named_twice(keys: Sequence[Hashable], wells: list[int], lines: list[int], line_word: str) -> str:
    """The problem, if any of the keys is repeated."""
    firsts: dict[Hashable, int] = {}
    for key, well, line in zip(keys, wells, lines):
        if firsts.setdefault(key, line) != line:
            return f"{line_word} {line}: well {NAMES[well]} is named twice; it is first on {line_word} {firsts[key]}."
    return ""


def add_listed(block: WellBlock, wells: list[int], columns: list[WellSeries]) -> None:
    """A set for each column, and within it for each plate and channel."""
    plates = [one for one in columns if cells.PLATE_CAPTION.fullmatch(_name(one)) and len(set(one.cells)) > 1]
    channels = [one for one in columns if cells.CHANNEL_CAPTION.fullmatch(_name(one))]
    channels = [one for one in channels if _holds_no_readings(one, []) or not cells.are_readings(one.cells)]
    cycles = [one for one in columns if cells.CYCLE_CAPTION.fullmatch(_name(one)) and _is_counter(one)]
    keys = _telling_apart(wells, plates[:1], [*plates[1:], *channels])
    timed = _time_columns(wells, keys, columns)
    if not timed:
        keys = _telling_apart(wells, keys, cycles)
    bookkeeping = [_holds_no_readings(column, keys) for column in columns]
    parts: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index in range(len(wells)):
        parts[tuple(key.cells[index] for key in keys)].append(index)
    for members in parts.values():
        labels = [f"{_name(key)} {key.cells[members[0]]}" for key in keys]
        for column in (*plates, *channels) if keys else ():
            values = {column.cells[index] for index in members}
            labels += values if len(values) == 1 else []
        for position, column in enumerate(columns):
            found = block.add([*column.heads, *labels])
            found.is_bookkeeping = bookkeeping[position]
            found.plate = plates[0].cells[members[0]] if plates else ""
            for index in members:
                found.extend([wells[index]], [column.cells[index]], [column.lines[index]])
            if timed:
                # Where each column of readings has its own times, they stand to its left.
                times = columns[max((at for at in timed if at < position), default=timed[0])]
                found.time_caption = _name(times)
                found.stamps = [times.cells[index] for index in members]
            readings = list(zip(found.wells, found.stamps or found.wells))
            found.problem = named_twice(readings, found.wells, found.lines, block.sheet.line_word)
