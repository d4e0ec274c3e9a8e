"""A dataset's groups as one frame with their bounds. Loading is serial, so it builds no object for each group."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.errors import Failure
from fitbook.load.frame import Frame
from fitbook.prepare.side_inputs import Points
from fitbook.prepare.source_rows import SourceRow
from fitbook.prepare.splitting import cut_at


@dataclass
class Group:
    name: str
    frame: Frame  # the rows left after the filter and the exclusions
    filtered: int = 0
    excluded: list[tuple[int, str]] = field(default_factory=list)
    points: dict[str, Frame] = field(default_factory=dict)
    readings: dict[str, Frame] = field(default_factory=dict)
    problems: dict[str, Failure] = field(default_factory=dict)  # by model: why its side inputs could not be read
    unused: int = 0  # of the filtered rows, those of wells that the layout leaves blank
    z_prime: float | None = None  # the worst of the plates that its rows lie on; NaN if one of them has none
    sources: dict[int, SourceRow] = field(default_factory=dict)  # with `from`: where each row of the frame came from
    strays: list[SourceRow] = field(default_factory=list)  # failed sources that may or may not belong to this group
    outlived: Collection[str] = ()  # the columns by which its last row comes after all of those
    among: int = 1  # how many groups its dataset has


def _of_groups(points: Points, names: list[str], by: list[str]) -> Points:
    if points.groups is None:
        return points
    own = {name: points.groups[name] for name in names if name in points.groups}
    rows = np.sort(np.concatenate([np.zeros(0, int), *own.values()]))
    return Points(points.frame.take(rows).compact(by), {name: np.searchsorted(rows, own[name]) for name in own})


@dataclass
class Groups:
    """Iterating makes each Group, whose fields these are. Each array and list has an entry for each group."""

    by: list[str]
    names: list[str]
    frame: Frame  # group after group
    bounds: Integers  # where each group starts in the frame, and where the last one ends
    filtered: Integers
    unused: Integers
    z_primes: Floats | None
    excluded: dict[str, list[tuple[int, str]]]  # by group
    sources: dict[int, SourceRow]
    among: int
    points: dict[str, Points] = field(default_factory=dict)
    readings: dict[str, Points] = field(default_factory=dict)
    problems: dict[str, Failure] = field(default_factory=dict)
    strays: list[SourceRow] = field(default_factory=list)
    outlived: dict[str, Mask] = field(default_factory=dict)  # by column

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Group]:
        for index, (name, frame) in enumerate(zip(self.names, cut_at(self.frame, self.bounds))):
            yield Group(
                name,
                frame,
                filtered=int(self.filtered[index]),
                excluded=self.excluded.get(name, []),
                points={model: points.of_group(name) for model, points in self.points.items()},
                readings={model: points.of_group(name) for model, points in self.readings.items()},
                problems=self.problems,
                unused=int(self.unused[index]),
                z_prime=None if self.z_primes is None else float(self.z_primes[index]),
                sources=self._sources_of(frame),
                strays=self.strays,
                outlived=[column for column, is_later in self.outlived.items() if is_later[index]],
                among=self.among,
            )

    def _sources_of(self, frame: Frame) -> dict[int, SourceRow]:
        return {row: self.sources[row] for row in frame.rows.tolist()} if self.sources else {}

    def between(self, start: int, stop: int) -> Groups:
        """These groups, with nothing that belongs to the others."""
        if stop - start == len(self):
            return self
        names = self.names[start:stop]
        frame = self.frame.take(slice(self.bounds[start], self.bounds[stop]))
        return replace(
            self,
            names=names,
            frame=frame.compact(frame.columns),
            bounds=self.bounds[start : stop + 1] - self.bounds[start],
            filtered=self.filtered[start:stop],
            unused=self.unused[start:stop],
            z_primes=None if self.z_primes is None else self.z_primes[start:stop],
            excluded={name: self.excluded[name] for name in names if name in self.excluded},
            sources=self._sources_of(frame),
            outlived={column: is_later[start:stop] for column, is_later in self.outlived.items()},
            points={model: _of_groups(points, names, self.by) for model, points in self.points.items()},
            readings={model: _of_groups(points, names, self.by) for model, points in self.readings.items()},
        )
