"""Westgard's rules for a control chart (Westgard, Barry, Hunt and Groth 1981)."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask

_ROUNDING = 1e-9  # a value that lies on a limit is not beyond it


class Rule(NamedTuple):
    """So many values in a row, all beyond the limit on one side."""

    length: int
    limit: float  # in SDs


RULES = {"1_3s": Rule(1, 3), "2_2s": Rule(2, 2), "4_1s": Rule(4, 1), "10_x": Rule(10, 0)}


def _streaks(beyond: Mask) -> Floats:
    """At each position, how many values in a row have been beyond."""
    positions = np.arange(1.0, len(beyond) + 1)
    return positions - np.maximum.accumulate(np.where(beyond, 0, positions))


def breaks(z: Floats, rule: Rule) -> Mask:
    """The last value of each window that breaks the rule."""
    above = _streaks(z > rule.limit + _ROUNDING)
    below = _streaks(z < -rule.limit - _ROUNDING)
    return np.maximum(above, below) >= rule.length
