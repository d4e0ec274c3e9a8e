"""Split rows by the `by` columns."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Integers
from fitbook.load.frame import Frame, incomplete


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


def cut_at(frame: Frame, bounds: Integers) -> list[Frame]:
    """The rows from each bound up to the next, each piece with only the levels that it uses."""
    return [frame.take(slice(start, stop)).compact(frame.columns) for start, stop in pairwise(bounds.tolist())]
