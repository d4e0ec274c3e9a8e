"""Cells that are too high or too low to read."""

from __future__ import annotations

from dataclasses import dataclass

from fitbook.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Beyond:
    """One entry for each row of a column, whose own value there is NaN.

    A derived cell that is beyond range on an unknown side, such as the difference of two overflows, is both.
    """

    above: Mask
    below: Mask
    limits: Floats  # the 4 of >4, or NaN

    @property
    def either(self) -> Mask:
        return self.above | self.below

    def take(self, index: Integers | Mask | slice) -> Beyond:
        return Beyond(self.above[index], self.below[index], self.limits[index])

    def words(self, index: int) -> str:
        """Empty for a cell within range."""
        if self.above[index] and self.below[index]:
            return "beyond range"
        if self.above[index]:
            return "above range"
        return "below range" if self.below[index] else ""
