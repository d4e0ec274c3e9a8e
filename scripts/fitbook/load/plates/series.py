"""From the columns beside a list of wells, or the lines below a header of wells, to sets."""

import re
from collections import defaultdict
from typing import NamedTuple

from fitbook.load.plates import cells
from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.times import is_time_caption, may_be_time, shows_time, stated_unit

_BOOKKEEPING = (
    cells.WELL_CAPTION,
    cells.ROW_CAPTION,
    cells.COLUMN_CAPTION,
    cells.PLATE_CAPTION,
    cells.CYCLE_CAPTION,
    cells.CHANNEL_CAPTION,
    cells.TEMPERATURE_CAPTION,
    cells.IDENTIFIER_CAPTION,
)
_DEGREES = re.compile(r"[\d.,]+ ?\S?C")


class WellSeries(NamedTuple):
    """One cell for each well."""

    heads: list[str]  # the cells that head it, such as a name, a time and a temperature
    cells: list[str]
    lines: list[int]


def is_bookkeeping(name: str) -> bool:
    return is_time_caption(name) or any(caption.fullmatch(name) for caption in _BOOKKEEPING)


def time_field(series: list[WellSeries], captions: list[str]) -> int | None:
    """Which of the heads holds times. `captions` say what each of the heads is."""
    measured = [one for one in series if cells.count_readings(one.cells)]
    found = []
    for field, caption in enumerate(captions):
        is_time = may_be_time if is_time_caption(caption) else shows_time
        times = sum(is_time(one.heads[field]) for one in measured)
        if times > 1 and 2 * times > len(measured):
            found.append(field)
    # Elapsed time, which has a unit, comes before the time of day.
    return min(found, key=lambda field: stated_unit(captions[field]) is None, default=None)


def _channel_fields(series: list[WellSeries], captions: list[str], times_at: int) -> list[int]:
    """The heads that tell one time course from another."""
    has_repeats = len({one.heads[times_at] for one in series}) < len(series)
    fields = []
    for field, caption in enumerate(captions):
        heads = {one.heads[field] for one in series} - {""}
        if field == times_at or cells.TEMPERATURE_CAPTION.fullmatch(caption) or cells.CYCLE_CAPTION.fullmatch(caption):
            continue
        if any(map(_DEGREES.fullmatch, heads)) or 2 * len(heads) > len(series):
            continue
        if has_repeats or len(heads) == 1 or not any(map(may_be_time, heads)):
            fields.append(field)
    return fields


def add_single(block: WellBlock, wells: list[int], one: WellSeries, captions: list[str]) -> None:
    labels = [head for head, caption in zip(one.heads, captions) if not cells.TEMPERATURE_CAPTION.fullmatch(caption)]
    found = block.add(labels)
    found.extend(wells, one.cells, one.lines)
    found.is_bookkeeping = bool(found.labels) and is_bookkeeping(found.labels[0])


def add_courses(
    block: WellBlock, wells: list[int], series: list[WellSeries], captions: list[str], times_at: int
) -> None:
    """Series before the first time and after the last, such as names or a mean, are sets of their own."""
    block.kind = "time course"
    timed = [index for index, one in enumerate(series) if may_be_time(one.heads[times_at])]
    # A run that was stopped early is padded with times that have no readings.
    course = [one for one in series[timed[0] : timed[-1] + 1] if not all(map(cells.is_placeholder, one.cells))]
    fields = _channel_fields(course, captions, times_at)
    channels: dict[tuple[str, ...], list[WellSeries]] = defaultdict(list)
    key = ("",) * len(fields)
    for one in course:
        # A name may stand over the first of its times only.
        key = tuple(one.heads[field] or previous for field, previous in zip(fields, key))
        channels[key].append(one)
    for one in series[: timed[0]]:
        add_single(block, wells, one, captions)
    for labels, members in channels.items():
        found = block.add(labels)
        found.time_caption = captions[times_at]
        for one in members:
            found.extend(wells, one.cells, one.lines)
            found.stamps += [one.heads[times_at]] * len(wells)
    for one in series[timed[-1] + 1 :]:
        add_single(block, wells, one, captions)
