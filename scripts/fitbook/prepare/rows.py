"""A dataset's typed rows before the filter, with what preparing has found out about them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.columns import type_columns
from fitbook.load.frame import Column, Frame
from fitbook.load.needs import labelled_columns
from fitbook.load.plates.wells import PlateSize
from fitbook.load.table import Doubt, Table
from fitbook.prepare.source_rows import SourceRow
from fitbook.words import count

# reference: filtered out, but chosen by an x[condition] of `columns`, as blanks are.
# unread: the layout names the well, and the file has no reading of it.
WellRole = Literal["used", "zero", "hundred", "reference", "excluded", "filtered", "unused", "unread"]


@dataclass(frozen=True)
class PlateControls:
    """A row of the table `plates`. With `zero` alone, the other values are None."""

    plate: str
    n_zero: int
    mean_zero: float
    sd_zero: float
    n_hundred: int | None = None
    mean_hundred: float | None = None
    sd_hundred: float | None = None
    z_prime: float | None = None


@dataclass
class Rows:
    """All of a dataset's rows, before the filter. Each mask and array has an entry for each row."""

    frame: Frame
    notes: list[str]
    doubts: list[Doubt]
    excluded: dict[int, str]  # reasons by row
    unused: Mask  # wells that the layout leaves blank
    is_prepared: bool = False  # whether data.csv is written
    controls: list[PlateControls] = field(default_factory=list)
    z_primes: Floats | None = None
    roles: dict[WellRole, Mask] = field(default_factory=dict)  # zero, hundred and reference
    sizes: list[PlateSize] = field(default_factory=list)  # of each plate that `plate` read
    readings: list[str] = field(default_factory=list)  # the names of such columns
    layout: list[str] = field(default_factory=list)
    unread: list[tuple[int, int]] = field(default_factory=list)  # a plate's index, and a well
    handed_on: dict[str, Column] = field(default_factory=dict)  # the layout's columns that other datasets want
    sources: dict[int, SourceRow] = field(default_factory=dict)  # with `from`, by row
    unfiltered: list[int] = field(default_factory=list)  # positions of rows that have no results to filter by

    @property
    def is_excluded(self) -> Mask:
        return np.isin(self.frame.rows, list(self.excluded))


def typed_rows(table: Table, spec: DatasetSpec) -> Rows:
    """With those that the file or the config excludes by number."""
    frame = type_columns(table, spec, labelled_columns(spec))
    reasons = {exclusion.row: exclusion.reason for exclusion in spec.exclude if exclusion.row}
    if max(reasons, default=0) > len(frame):
        raise DataError(f"{frame.source} has {count(len(frame), 'data row')}, but exclude names row {max(reasons)}.")
    unused = np.zeros(len(frame), bool)
    return Rows(frame, table.notes, table.doubts, table.excluded | reasons, unused, table.is_reshaped)
