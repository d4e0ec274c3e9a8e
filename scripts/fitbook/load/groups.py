"""Split rows by the `by` columns."""

from collections.abc import Sequence

import numpy as np

from fitbook.arrays import Integers, Mask
from fitbook.load.frame import Frame


def incomplete(frame: Frame, names: Sequence[str]) -> Mask:
    return np.logical_or.reduce([np.zeros(len(frame), bool), *map(frame.missing, names)])


def split(frame: Frame, by: Sequence[str]) -> dict[str, Integers]:
    """Each group's row positions, under its name, in the order of the levels. Rows that lack a value are in none."""
    if not by:
        return {"": np.arange(len(frame))}
    rows = np.flatnonzero(~incomplete(frame, by))
    codes = np.array([np.asarray(frame.columns[name].codes)[rows] for name in by])
    order = np.lexsort(codes[::-1])
    starts = np.flatnonzero(np.diff(codes[:, order], prepend=-1).any(axis=0))
    groups: dict[str, Integers] = {}
    for members in np.split(order, starts[1:]) if len(rows) else []:
        levels = [frame.columns[name].levels[code] for name, code in zip(by, codes[:, members[0]])]
        # A level that holds the joiner is quoted, or (a / b, c) and (a, b / c) would share a name.
        groups[" / ".join(f'"{level}"' if " / " in level and len(by) > 1 else level for level in levels)] = rows[
            members
        ]
    return groups
