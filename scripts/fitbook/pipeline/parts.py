"""How a dataset's groups are divided: into pages for the reader, and into parts for computing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fitbook.config.schema import DatasetSpec

_FITS_ON_A_PAGE = 24
_FEWEST_GROUPS_ON_A_PAGE = 4
_MOST_PAGES = 40  # in a part. Curves are solved in stacks, which gain little beyond several hundred
_FEWEST_PAGES = 4  # a part has a fixed cost of some milliseconds
_PARTS_IN_A_ROUND = 8  # to keep several cores busy. Their real number must not count, or results could depend on it
_MOST_ROWS = 30_000  # counted once for each model; it bounds a part's time and memory


class Extent(NamedTuple):
    """How many of each a dataset has. All are 0 if its file could not be read."""

    parts: int = 0
    pages: int = 0
    groups: int = 0


def page_size(spec: DatasetSpec) -> int:
    """In groups."""
    return max(_FITS_ON_A_PAGE // max(len(spec.models), 1), _FEWEST_GROUPS_ON_A_PAGE)


def page_count(groups: int, spec: DatasetSpec) -> int:
    return math.ceil(groups / page_size(spec))


def part_ranges(sizes: Sequence[int], spec: DatasetSpec) -> list[range]:
    """The positions of each part's groups, given each group's number of rows. A part holds whole pages."""
    page = page_size(spec)
    pages = page_count(len(sizes), spec)
    most_rows = _MOST_ROWS / max(len(spec.fitted_models), 1)
    needed = max(pages / _MOST_PAGES, sum(sizes) / most_rows)
    # Equal parts, in a multiple of that number, end together on two, four or eight cores.
    parts = min(_PARTS_IN_A_ROUND * math.ceil(needed / _PARTS_IN_A_ROUND), math.ceil(pages / _FEWEST_PAGES))
    even_starts = {page * (pages * part // parts) for part in range(parts)}
    ranges = []
    first = 0
    rows = 0
    for start in range(0, len(sizes), page):
        on_page = sum(sizes[start : start + page])
        if start > first and (start in even_starts or rows + on_page > most_rows):
            ranges.append(range(first, start))
            first = start
            rows = 0
        rows += on_page
    return [*ranges, range(first, len(sizes))]
