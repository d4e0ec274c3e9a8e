"""The load stage: one dataset's file, as groups of rows with each model's side inputs."""

from dataclasses import dataclass, field
from pathlib import Path

from fitbook.arrays import Mask
from fitbook.config.datasets import Dataset
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError, Failure, FitbookError
from fitbook.load.columns import level_named
from fitbook.load.frame import Frame
from fitbook.load.inputs import FileInput, Input
from fitbook.load.needs import request_for
from fitbook.load.source import Source, read_source
from fitbook.load.well_names import WellNames
from fitbook.prepare.descriptions import Descriptions
from fitbook.prepare.grouping import into_groups
from fitbook.prepare.groups import Group, Groups
from fitbook.prepare.plate_maps import Plates
from fitbook.prepare.rows import PlateControls, Rows, typed_rows
from fitbook.prepare.selection import kept_rows
from fitbook.prepare.side_inputs import Points, prediction_points, unknown_readings
from fitbook.prepare.source_rows import SourceRow
from fitbook.prepare.sources import SourcesInput, with_sources
from fitbook.prepare.stage import prepare
from fitbook.words import count, fold, listing, quote


@dataclass
class Origin:
    """What a report says of its input."""

    digests: dict[str, str] = field(default_factory=dict)  # SHA-256 by path as configured; the dataset's own is first
    notes: list[str] = field(default_factory=list)
    rows: int = 0
    levels: dict[str, set[str]] = field(default_factory=dict)  # of the listed factors, in the rows kept; folded
    ungrouped: Group | None = None  # rows that belong to no fitted group
    prepared: Frame | None = None  # the rows kept, if the table is not the file's own: data.csv
    controls: list[PlateControls] = field(default_factory=list)  # the table `plates`
    wells: WellNames | None = None
    plates: Plates | None = None  # of a dataset with `plate`
    descriptions: Descriptions = field(default_factory=Descriptions)
    sources: dict[int, SourceRow] = field(default_factory=dict)  # with `from`: where each row came from
    lineage: str = ""  # with `from`: a hash of the fingerprints that its sources had when they were read


class Loader:
    """Reads one dataset. `origin` is filled as far as reading got, also after an error."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.spec = dataset.spec
        self.origin = Origin()

    def open(self, path: Path) -> Source:
        source = read_source(path)
        self.origin.digests[str(path)] = source.sha256
        return source

    def from_file(self) -> Groups:
        return self.from_input(FileInput(self.open(self.dataset.path), self.spec))

    def from_input(self, data: Input) -> Groups:
        return self._from_rows(self._read(data))

    def from_sources(self, sources: list[SourceRow]) -> Groups:
        rows = self._read(SourcesInput(sources, self.dataset.file_name, self.spec.exclude))
        return self._from_rows(with_sources(rows, sources, self.spec))

    def _read(self, data: Input) -> Rows:
        if not self.spec.needs_preparing:
            return typed_rows(data.table(request_for(self.spec)), self.spec)
        return prepare(data, self.dataset, self.open)

    def _from_rows(self, rows: Rows) -> Groups:
        frame = rows.frame
        self.origin.notes = rows.notes
        self.origin.rows = len(frame)
        self.origin.controls = rows.controls
        self.origin.sources = rows.sources
        self.origin.wells = frame.wells
        self.origin.descriptions = Descriptions(rows.handed_on)
        groups, self.origin.ungrouped = into_groups(rows, self._kept(rows), self.spec.by)
        self._add_side_inputs(groups, frame)
        return groups

    def _add_side_inputs(self, groups: Groups, frame: Frame) -> None:
        side_spec = self.spec
        if any(column.minutes_first for column in frame.columns.values()):
            # The point 1:30 must mean what it would among the data.
            side_spec = self.spec.model_copy(update={"times": "minutes_seconds"})
        for name, model in self.spec.fitted_models.items():
            try:
                points = prediction_points(model, side_spec, self.open)
                readings = unknown_readings(model, side_spec, self.open)
                _check_groups(points, groups, "predict", self.spec)
                _check_groups(readings, groups, "unknowns", self.spec)
            except FitbookError as error:
                groups.problems[name] = Failure.of(error)
                continue
            groups.points |= {name: points} if points else {}
            groups.readings |= {name: readings} if readings else {}

    def _kept(self, table: Rows) -> Mask:
        """The rows that the filter and the exclusions leave. Their levels must be sound."""
        frame = table.frame
        kept = kept_rows(frame, self.spec, table.is_excluded | table.unused, table.doubts)
        kept[table.unfiltered] = True
        self.origin.prepared = frame.take(kept) if table.is_prepared else None
        self.origin.plates = Plates(table, kept) if table.sizes else None
        levels = {
            name: frame.columns[name].take(kept).compact().levels for name in (*self.spec.factors, *self.spec.reference)
        }
        self.origin.levels = {name: set(map(fold, found)) for name, found in levels.items()}
        for name, first in self.spec.reference.items():
            if level_named(levels[name], first) is None:
                raise DataError(
                    f"{frame.source}: no row in use has the reference level of {quote(name)}.",
                    f"It is {quote(first)}, and the levels are {listing(map(quote, levels[name]))}.",
                )
        for name in self.spec.by:
            frame.having({name: frame.columns[name]}).take(kept).factor(name)
        return kept


def _check_groups(points: Points | None, groups: Groups, key: str, spec: DatasetSpec) -> None:
    if not points or not (strays := (points.groups or {}).keys() - set(groups.names)):
        return
    source, named = f"{key}: {points.frame.source}", listing(map(quote, sorted(strays)))
    if spec.filter or spec.exclude:  # that may be what hides these groups
        raise DataError(f"{source} has rows for {count(len(strays), 'group')} with no data.", f"See {named}.")
    raise DataError(f"{source} has rows for {named}, a group with no data.")
