"""Read a layout: grids that their corners name, a table with a well column, or grids of the data file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from fitbook.config.preparing import Layout, Pick
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError, MissingColumnError
from fitbook.load.cells import as_cells
from fitbook.load.files import read_table
from fitbook.load.inputs import Input
from fitbook.load.plates.picks import into_plates, pick_sets, refuse_if_faulty
from fitbook.load.plates.scan import Contents, scan
from fitbook.load.plates.sets import WellSet
from fitbook.load.plates.wells import NAMES, PlateSize, parse_well
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.prepare.side_inputs import Opener, side_spec
from fitbook.words import fold, quote

_SAMPLE_CELLS = 2000


@dataclass
class WellTable:
    """A row for each well, or for each plate and well."""

    table: Table  # the columns other than well and plate
    wells: list[str]  # as `well_key` spells them
    plates: list[str] | None = None
    sizes: list[PlateSize] = field(default_factory=list)  # of its grids that show a whole plate


def well_key(text: str) -> str:
    """A01 and a1 are both A1. Any other name, such as the 101 of a honeycomb plate, stays as it is."""
    well = parse_well(text)
    return text if well is None else NAMES[well]


def _by_well(sets: Iterable[WellSet]) -> dict[int, str]:
    return {well: cell for found in sets for well, cell in zip(found.wells, found.cells) if cell}


def _from_grids(columns: dict[str, list[list[WellSet]]], source: str) -> WellTable:
    """`columns` has each column's sets by plate. A column with one plate serves them all."""
    plates = max(map(len, columns.values()))
    sets = [found for column in columns.values() for parts in column for found in parts]
    wells = sorted({well for found in sets for well in found.wells})
    table = Table(source, {}, plates * len(wells), delimiter=sets[0].block.sheet.delimiter)
    table.sheet = sets[0].block.sheet.name
    for name, column in columns.items():
        if len(column) not in (1, plates):
            raise DataError(f"{source}: the layout has {len(column)} grids for {quote(name)}, and {plates} for others.")
        maps = [_by_well(parts) for parts in column] * (plates // len(column))
        table.cells[name] = as_cells([cells.get(well, "") for cells in maps for well in wells])
    table.sample = list({cell: None for found in sets for cell in found.cells})[:_SAMPLE_CELLS]
    numbers = [str(number) for number in range(1, plates + 1) for _ in wells] if plates > 1 else None
    sizes = [found.block.size for found in sets if found.block.size]
    return WellTable(table, [NAMES[well] for well in wells] * plates, numbers, sizes)


def _named_grids(grids: list[WellSet], source: str) -> WellTable:
    columns: dict[str, list[WellSet]] = {}
    for found in grids:
        refuse_if_faulty(found, source)
        is_titled = len(found.block.sets) == 1 and len(found.block.heading) == 1
        names = found.labels or (found.block.heading if is_titled else [])
        if not names and any(found.cells):
            raise DataError(
                f"{source}, {found.place}: the grid has no name. Write its column's name in the corner cell, above A."
            )
        if names:
            columns.setdefault(names[0], []).append(found)
    for name, parts in columns.items():
        if len(plates := into_plates(parts)) > 1:
            raise DataError(
                f"{source}, {plates[1][0].place}: the grid has the same name and wells as one above it. "
                "Where plates differ, write the layout as a table with the columns plate and well.",
                f"The name is {quote(name)}.",
            )
    if not columns:
        raise DataError(f"{source}: the layout is blank. Fill in the wells that are in use.")
    return _from_grids({name: [parts] for name, parts in columns.items()}, source)


class _EveryColumn(Request):
    def positions(self, header: Sequence[str], where: str) -> dict[str, list[int]]:
        named = [name.strip() for name in header if name.strip() and fold(name) not in ("well", "plate")]
        return Request(["well", *named], ["plate"]).positions(header, where)


def _from_table(source: Source, spec: DatasetSpec) -> WellTable:
    try:
        table = read_table(source, spec, _EveryColumn(["well"]))
    except MissingColumnError as error:
        raise DataError(
            f"{source.name} is no layout: it has neither a grid with row letters and column numbers, "
            "nor a column called well.",
            error.hint,
        ) from None
    for doubt in table.doubts:
        raise DataError(f"{doubt.problem} Delete what is not part of the layout.")
    wells = list(map(well_key, table.cells.pop("well").to_pylist()))
    plates = table.cells.pop("plate").to_pylist() if "plate" in table.cells else None
    lines = list(range(1, table.size + 1)) if table.lines is None else table.lines.tolist()
    firsts: dict[tuple[str, ...], int] = {}
    for line, key in zip(lines, zip(wells, plates) if plates else zip(wells)):
        if not all(key):
            raise DataError(f"{table.place(line)}: the row names no {'plate' if key[0] else 'well'}.")
        if (first := firsts.setdefault(key, line)) != line:
            place = table.place(line)
            raise DataError(f"{place}: well {key[0]} is named twice; it is first on {table.line_word} {first}.")
    return WellTable(table, wells, plates)


@dataclass(frozen=True)
class _LayoutFile:
    source: Source
    spec: DatasetSpec = field(hash=False)


@lru_cache(maxsize=2)  # a screen's many plates share one layout
def _from_file(file: _LayoutFile) -> WellTable:
    source = file.source
    spec = file.spec
    contents = scan(source, spec)
    sets = [found for found in contents.sets if contents.sheet in (None, found.block.sheet.name)]
    grids = [found for found in sets if found.block.kind == "grid" and found.block.is_numbered]
    if not grids:
        return _from_table(source, spec)
    if len({found.block.sheet.name for found in grids}) > 1 and len(grids) > len({tuple(g.labels) for g in grids}):
        raise DataError(f"{source.name}: several sheets hold a layout. Choose one: layout: {{path: ..., sheet: ...}}.")
    return _named_grids(grids, source.name)


def _picked(contents: Contents, picks: dict[str, Pick]) -> WellTable:
    contents = replace(contents, sheet=None)  # `sheet` says where the readings are
    columns = {name: pick_sets(contents, "layout", name, pick, words_too=True) for name, pick in picks.items()}
    for name, sets in columns.items():
        if sets[0].stamps:
            raise DataError(f"{contents.source}: the layout's pick for {quote(name)} is a time course.")
    return _from_grids({name: into_plates(sets) for name, sets in columns.items()}, contents.source)


def read_layout(layout: Layout, data: Input, spec: DatasetSpec, opener: Opener) -> WellTable:
    if layout.grids:
        return _picked(data.contents, layout.grids)
    source = opener(Path(layout.path)) if layout.path else data.source
    if source is None:
        raise DataError("layout: a data frame has no sheets. Give the layout's path.")
    return _from_file(_LayoutFile(source, side_spec(spec, layout.sheet)))
