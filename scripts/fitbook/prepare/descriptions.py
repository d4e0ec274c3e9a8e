"""What a dataset's groups are, for the datasets that read its results: their `by` cells and their layout's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fitbook.load.frame import Column, Frame

_DATE_UNITS = {"date": "D", "datetime": "s"}


def portable_cell(column: Column, index: int) -> str:
    """As typed, unless reading that again would depend on the conventions of its file."""
    assert column.codes is not None
    if column.codes[index] < 0:
        return ""
    typed = column.levels[column.codes[index]]
    value = float(column.values[index])
    if column.kind == "factor" or math.isnan(value):
        return typed
    if column.kind in _DATE_UNITS:
        return str(np.array(value).astype(f"datetime64[{_DATE_UNITS[column.kind]}]"))
    try:
        return typed if float(typed) == value else repr(value)
    except ValueError:
        return repr(value)


@dataclass
class Descriptions:
    layout: Mapping[str, Column] = field(default_factory=dict)  # those that a reader uses, for all rows of the table
    groups: dict[str, dict[str, str]] = field(default_factory=dict)

    def add_group(self, name: str, frame: Frame, by: Sequence[str]) -> None:
        own = {column: portable_cell(frame.columns[column], 0) for column in by}
        self.groups[name] = self.of_rows(frame.rows.tolist() if self.layout else []) | own

    def of_rows(self, rows: Sequence[int]) -> dict[str, str]:
        """The layout's cells, empty where these rows have more than one value."""
        positions = np.array(rows, int) - 1
        cells = {}
        for name, column in self.layout.items():
            codes = np.asarray(column.codes)[positions]
            # 10 and 10.0 are one value.
            agree = np.ptp(codes) == 0 or (column.kind != "factor" and np.ptp(column.values[positions]) == 0)
            cells[name] = portable_cell(column, positions[0]) if agree else ""
        return cells
