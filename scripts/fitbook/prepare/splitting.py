"""Split rows by the `by` columns."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Integers
from fitbook.load.frame import Column, Frame, incomplete


class Sorted(NamedTuple):
    """Rows group after group, in the order of the levels. Rows that lack a value are in none."""

    names: list[str]
    positions: Integers
    bounds: Integers  # a group's rows are `positions` from its own bound up to the next


def _name(levels: Sequence[str]) -> str:
    """A level that holds the joiner is quoted, or (a / b, c) and (a, b / c) would share a name."""
    return " / ".join(f'"{level}"' if " / " in level and len(levels) > 1 else level for level in levels)


def sort_by(frame: Frame, by: Sequence[str]) -> Sorted:
    rows = np.flatnonzero(~incomplete(frame, by))
    codes = np.array([np.asarray(frame.columns[name].codes)[rows] for name in by])
    order = np.lexsort(codes[::-1])
    codes = codes[:, order]
    starts = np.flatnonzero(np.diff(codes, prepend=-1).any(axis=0))
    levels = [[frame.columns[name].levels[code] for code in own] for name, own in zip(by, codes[:, starts].tolist())]
    return Sorted([_name(own) for own in zip(*levels)], rows[order], np.append(starts, len(rows)))


def split(frame: Frame, by: Sequence[str]) -> dict[str, Integers]:
    """Each group's row positions, under its name."""
    names, positions, bounds = sort_by(frame, by)
    return {name: positions[start:stop] for name, (start, stop) in zip(names, pairwise(bounds.tolist()))}


def _cut_column(column: Column, bounds: Integers, spans: list[slice]) -> list[Column]:
    pieces = [column.take(span) for span in spans]
    if column.codes is None:
        return pieces
    # Each pair of a group and a level gets a number, so that one sort finds the levels of all groups.
    width = max(len(column.levels), 1)
    has_value = column.codes >= 0
    owners = np.repeat(np.arange(len(spans)), np.diff(bounds))[has_value]
    pairs, ranks = np.unique(owners * width + column.codes[has_value], return_inverse=True)
    firsts = np.searchsorted(pairs, np.arange(len(spans) + 1) * width)
    codes = np.full(len(has_value), -1)
    codes[has_value] = ranks - firsts[owners]
    used = (pairs % width).tolist()
    levels = [column.levels[code] for code in used]
    for piece, span, (first, last) in zip(pieces, spans, pairwise(firsts.tolist())):
        piece.codes = codes[span]
        piece.levels = tuple(levels[first:last])
        if column.listed is not None:
            piece.listed = bisect_left(used, column.listed, first, last) - first
    return pieces


def cut_at(frame: Frame, bounds: Integers) -> list[Frame]:
    """The rows from each bound up to the next, each piece with only the levels that it uses."""
    if len(bounds) == 2:
        return [frame.compact(frame.columns)]  # it may have millions of rows, which need no sorting
    spans = [slice(start, stop) for start, stop in pairwise(bounds.tolist())]
    columns = [_cut_column(column, bounds, spans) for column in frame.columns.values()]
    bare = frame.having({})
    return [bare.take(span).having(dict(zip(frame.columns, own))) for span, *own in zip(spans, *columns)]
