"""What preparing a table hands on: its rows, its plates' controls, and a map of each plate."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.load.carried import SourceRow
from fitbook.load.frame import Column, Frame
from fitbook.load.plates.wells import NAMES, Size, position
from fitbook.load.table import Doubt

# reference: filtered out, but chosen by an x[condition] of `columns`, as blanks are.
# unread: the layout names the well, and the file has no reading of it.
Role = Literal["used", "zero", "hundred", "reference", "excluded", "filtered", "unused", "unread"]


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
    roles: dict[Role, Mask] = field(default_factory=dict)  # zero, hundred and reference
    sizes: list[Size] = field(default_factory=list)  # of each plate that `plate` read
    readings: list[str] = field(default_factory=list)  # the names of such columns
    layout: list[str] = field(default_factory=list)
    unread: list[tuple[int, int]] = field(default_factory=list)  # a plate's index, and a well
    handed_on: dict[str, Column] = field(default_factory=dict)  # the layout's columns that other datasets want
    sources: dict[int, SourceRow] = field(default_factory=dict)  # with `from`, by row
    unfiltered: list[int] = field(default_factory=list)  # positions of rows that have no results to filter by

    @property
    def is_excluded(self) -> Mask:
        return np.isin(self.frame.rows, list(self.excluded))


class MappedWell(NamedTuple):
    name: str
    row: int  # of the plate, from 0
    column: int
    role: Role
    reason: str  # why it is excluded
    data_rows: Integers  # its rows' numbers: one, or one for each time
    readings: dict[str, Floats]  # for each of those rows; NaN where there is none
    beyond: dict[str, str]  # of readings that are: "above range" or "below range"
    layout: dict[str, str]  # the columns in use


class PlateMap(NamedTuple):
    name: str
    size: Size
    wells: list[MappedWell]  # in reading order. A well with no reading and no place in the layout is absent.


@dataclass(frozen=True)
class Plates:
    """Builds a plate's map when it is asked for, since most runs of many plates draw few."""

    rows: Rows
    kept: Mask

    def __len__(self) -> int:
        return len(self.rows.sizes)

    def _roles(self, members: Integers, starts: Integers) -> list[Role]:
        """Of each well: the first that any of its rows has. `members` are the wells' rows, and `starts` parts them."""
        masks: dict[Role, Mask | None] = {
            "unused": self.rows.unused,
            "zero": self.rows.roles.get("zero"),
            "hundred": self.rows.roles.get("hundred"),
            "used": self.kept,
            "reference": self.rows.roles.get("reference"),
        }
        found: dict[Role, Mask] = {"excluded": np.logical_and.reduceat(self.rows.is_excluded[members], starts)}
        found |= {role: np.logical_or.reduceat(own[members], starts) for role, own in masks.items() if own is not None}
        return np.select(list(found.values()), list(found), "filtered").tolist()

    def _read_wells(self, members: Integers, wells: Integers, starts: Integers) -> Iterator[MappedWell]:
        frame = self.rows.frame.take(members)
        readings = {name: frame.columns[name] for name in self.rows.readings}
        firsts = frame.take(starts)
        layout = {name: np.where(firsts.missing(name), "", firsts.labels(name)).tolist() for name in self.rows.layout}
        spans = list(map(slice, starts.tolist(), [*starts[1:].tolist(), len(members)]))
        for index, (well, role, own) in enumerate(zip(wells.tolist(), self._roles(members, starts), spans)):
            beyond = {name: column.beyond.take(own) for name, column in readings.items() if column.beyond}
            yield MappedWell(
                NAMES[well],
                *position(well),
                role,
                self.rows.excluded[int(firsts.rows[index])] if role == "excluded" else "",
                frame.rows[own],
                {name: column.values[own] for name, column in readings.items()},
                {name: found.words(int(found.either.argmax())) for name, found in beyond.items() if found.either.any()},
                {name: labels[index] for name, labels in layout.items()},
            )

    def map(self, index: int) -> PlateMap:
        """`index` counts the plates from 0."""
        names = self.rows.frame.wells
        assert names is not None
        members = np.flatnonzero(names.plates == index)
        members = members[np.argsort(names.wells[members], kind="stable")]
        found = list(self._read_wells(members, *np.unique(names.wells[members], return_index=True)))
        found += [
            MappedWell(NAMES[well], *position(well), "unread", "", np.zeros(0, int), {}, {}, {})
            for plate, well in self.rows.unread
            if plate == index
        ]
        found.sort(key=lambda well: (well.row, well.column))
        return PlateMap(names.plate_names[index], self.rows.sizes[index], found)
