"""From a row's number to its well."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from fitbook import words
from fitbook.arrays import Floats, Integers
from fitbook.load.plates.wells import NAMES


@dataclass(frozen=True)
class WellNames:
    """The arrays have an entry for each row of the whole table, so a part of it can share them."""

    wells: Integers  # -1 where a table's own well column holds something else
    plates: Integers  # index `plate_names`
    plate_names: tuple[str, ...]
    times: Floats | None = None
    sources: dict[str, str] = field(default_factory=dict)  # the file of each column that a layout gives

    def well(self, row: int) -> str:
        """Such as B7, or nothing."""
        return NAMES[self.wells[row - 1]] if self.wells[row - 1] >= 0 else ""

    def name(self, row: int) -> str:
        """As much as tells the row from all others: B7, or B7 of plate 2 at 600 s. Nothing if it has no well."""
        name = self.well(row)
        if name and len(self.plate_names) > 1:
            name += f" of plate {self.plate_names[self.plates[row - 1]]}"
        if name and self.times is not None and np.isfinite(self.times[row - 1]):
            name += f" at {self.times[row - 1]:.10g} s"
        return name


def name_rows(rows: Collection[int], wells: WellNames | None, most: int = 12) -> str:
    """Such as "rows 3 and 7" or, on a plate, "wells A3 and A7"."""
    names = [wells.name(row) for row in rows] if wells else []
    if names and all(names):
        return f"{'well' if len(names) == 1 else 'wells'} {words.listing(names, most)}"
    return words.name_rows(rows, most)
