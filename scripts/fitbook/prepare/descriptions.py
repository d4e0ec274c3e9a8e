"""What a dataset's groups are, for the datasets that read its results: their `by` cells and their layout's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fitbook.arrays import Integers
from fitbook.load.dates import NUMPY_TYPES
from fitbook.load.frame import Column, Frame


def portable_cell(column: Column, index: int) -> str:
    """As typed, unless reading that again would depend on the conventions of its file."""
    assert column.codes is not None
    if column.codes[index] < 0:
        return ""
    typed = column.levels[column.codes[index]]
    value = float(column.values[index])
    if column.kind == "factor" or math.isnan(value):
        return typed
    if column.kind in NUMPY_TYPES:
        return str(np.array(value).astype(NUMPY_TYPES[column.kind]))
    try:
        return typed if float(typed) == value else repr(value)
    except ValueError:
        return repr(value)


@dataclass
class Descriptions:
    layout: Mapping[str, Column] = field(default_factory=dict)  # those that a reader uses
    rows: Integers | None = None  # the numbers of their rows, ascending; by default all rows of the table

    def _positions(self, rows: Sequence[int] | Integers) -> Integers:
        return np.asarray(rows, int) - 1 if self.rows is None else np.searchsorted(self.rows, rows)

    def only(self, frame: Frame) -> "Descriptions":
        """Of the rows of this frame."""
        if not self.layout:
            return self
        rows = np.sort(frame.rows)
        positions = self._positions(rows)
        return Descriptions({name: column.take(positions).compact() for name, column in self.layout.items()}, rows)

    def of_group(self, frame: Frame, by: Sequence[str]) -> dict[str, str]:
        return self.of_rows(frame.rows) | {column: portable_cell(frame.columns[column], 0) for column in by}

    def of_rows(self, rows: Sequence[int] | Integers) -> dict[str, str]:
        """The layout's cells, empty where these rows have more than one value."""
        if not self.layout:
            return {}
        positions = self._positions(rows)
        cells = {}
        for name, column in self.layout.items():
            codes = np.asarray(column.codes)[positions]
            # 10 and 10.0 are one value.
            agree = np.ptp(codes) == 0 or (column.kind != "factor" and np.ptp(column.values[positions]) == 0)
            cells[name] = portable_cell(column, positions[0]) if agree else ""
        return cells
