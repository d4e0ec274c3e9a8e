"""A map of each plate: what every well holds, and what became of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.load.plates.wells import NAMES, PlateSize, position
from fitbook.prepare.rows import Rows, WellRole


class MappedWell(NamedTuple):
    name: str
    row: int  # of the plate, from 0
    column: int
    role: WellRole
    reason: str  # why it is excluded
    data_rows: Integers  # its rows' numbers: one, or one for each time
    readings: dict[str, Floats]  # for each of those rows; NaN where there is none
    beyond: dict[str, str]  # of readings that are: "above range" or "below range"
    layout: dict[str, str]  # the columns in use


class PlateMap(NamedTuple):
    name: str
    size: PlateSize
    wells: list[MappedWell]  # in reading order. A well with no reading and no place in the layout is absent.


@dataclass(frozen=True)
class Plates:
    """Builds a plate's map when it is asked for, since most runs of many plates draw few."""

    rows: Rows
    kept: Mask

    def __len__(self) -> int:
        return len(self.rows.sizes)

    def _roles(self, members: Integers, starts: Integers) -> list[WellRole]:
        """Of each well: the first that any of its rows has. `members` are the wells' rows, and `starts` parts them."""
        masks: dict[WellRole, Mask | None] = {
            "unused": self.rows.unused,
            "zero": self.rows.roles.get("zero"),
            "hundred": self.rows.roles.get("hundred"),
            "used": self.kept,
            "reference": self.rows.roles.get("reference"),
        }
        found: dict[WellRole, Mask] = {"excluded": np.logical_and.reduceat(self.rows.is_excluded[members], starts)}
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
