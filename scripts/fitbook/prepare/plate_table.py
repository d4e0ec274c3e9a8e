"""The key `plate`: picked sets of readings as one table, with a row for each plate, time and well."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.cells import as_cells
from fitbook.load.plates.cells import MASKED, is_placeholder
from fitbook.load.plates.picks import into_plates, pick_sets
from fitbook.load.plates.scan import Contents
from fitbook.load.plates.sets import WellSet
from fitbook.load.plates.times import TimeReader
from fitbook.load.plates.wells import NAMES
from fitbook.load.table import Table
from fitbook.load.well_names import WellNames
from fitbook.words import count, listing, quote

MASKED_REASON = "marked with asterisks in the file"
_SAMPLE_CELLS = 500


_Columns = dict[str, np.ndarray]  # of a long table. pandas would take longer over one plate than all the reading.


class PlateTable(NamedTuple):
    table: Table  # the readings alone
    wells: WellNames
    plates: list[list[WellSet]]  # the sets of every name, by plate


def _seconds(found: WellSet, source: str, spec: DatasetSpec) -> Floats:
    if not found.stamps:
        return np.full(len(found.wells), np.nan)
    where = f"{source}, {found.place}"
    stamps = list(dict.fromkeys(found.stamps))
    codes = as_cells(found.stamps).dictionary_encode().indices.to_numpy()
    reader = TimeReader(spec.time_unit, spec.times, spec.dates, spec.decimal)
    seconds = reader.seconds(stamps, found.time_caption, found.block.sheet.delimiter, where)
    if np.isnan(seconds).any():
        stamp = stamps[np.isnan(seconds).argmax()]
        line = f"{found.block.sheet.line_word} {found.lines[found.stamps.index(stamp)]}"
        raise DataError(
            f"{where}: the readings on {line} have no time that can be read.",
            f"It is {quote(stamp)}. If it is ambiguous, set decimal or dates.",
        )
    if found.block.kind == "time course":
        by_well = np.argsort(found.wells, kind="stable")
        goes_back = (np.diff(seconds[codes[by_well]]) < 0) & (np.diff(np.take(found.wells, by_well)) == 0)
        if goes_back.any():
            raise DataError(
                f"{where}: the time goes back to {quote(found.stamps[by_well[1:][goes_back].min()])}. "
                "If it has passed 24 hours, export the times as elapsed hours or seconds."
            )
    return seconds[codes]


def _take(table: _Columns, rows: np.ndarray) -> _Columns:
    return {name: column[rows] for name, column in table.items()}


def _cycles(plates: Integers, wells: Integers) -> Integers:
    """How many earlier rows each row's plate and well have."""
    places = plates * len(NAMES) + wells
    order = np.argsort(places, kind="stable")
    cycles = np.empty(len(order), int)
    cycles[order] = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    return cycles


def _long_table(plates: list[list[WellSet]], source: str, spec: DatasetSpec) -> _Columns:
    sets = list(chain.from_iterable(plates))
    numbers = [number for number, parts in enumerate(plates) for _ in parts]
    table = {
        "plate": np.repeat(numbers, [len(found.wells) for found in sets]),
        "well": np.concatenate([found.wells for found in sets]),
        "time": np.concatenate([_seconds(found, source, spec) for found in sets]),
        "cell": np.array([cell for found in sets for cell in found.cells], object),
    }
    if len(sets) > len(plates):
        # A part may show, as empty, the wells that another part fills.
        table = _take(table, np.concatenate([np.isin(found.wells, list(found.filled_wells)) for found in sets]))
    if not sets[0].stamps:
        del table["time"]
        return table
    table = _take(table, np.argsort(table["time"], kind="stable"))
    return table | {"cycle": _cycles(table["plate"], table["well"])}


def _joined(table: _Columns, other: _Columns, name: str, source: str) -> _Columns:
    """Time courses are joined cycle by cycle, since a reader takes its channels one after the other."""
    import pandas as pd

    keys = [key for key in ("plate", "well", "cycle") if key in table and key in other]
    joined = pd.DataFrame(table).merge(pd.DataFrame(other), how="outer", on=keys, suffixes=("", "_other"))
    if "time_other" in joined:
        step = joined.groupby(["plate", "well"]).time.diff().median()
        lag = (joined.time_other - joined.time).abs()
        if lag.max() >= step and lag.max() > 0:
            raise DataError(
                f"{source}: {quote(name)} was read at other times than the readings before it, so they cannot share "
                "rows. Make each a dataset of its own."
            )
        joined["time"] = joined.time.fillna(joined.pop("time_other"))
    empty = {column: "" for column in joined if str(column).startswith("cells")}
    return {str(column): values.to_numpy() for column, values in joined.fillna(empty).items()}


def _notes(contents: Contents, picked: dict[str, list[list[WellSet]]]) -> list[str]:
    """By number and place, since the names of other columns and sheets stay out of a report."""
    sheets = {found.block.sheet for plates in picked.values() for parts in plates for found in parts}

    def named(sets: list[WellSet]) -> str:
        places = (found.place if found.block.sheet in sheets else "on another sheet" for found in sets)
        return listing(f"{found.number} ({found.shape}, {place})" for found, place in zip(sets, places))

    notes = list(contents.notes)
    read = set()
    for name, plates in picked.items():
        sets = list(chain.from_iterable(plates))
        read.update(sets)
        as_plates = f", as {len(plates):,} plates" if len(plates) > 1 else ""
        notes.append(f"{quote(name)} is read from {'set' if len(sets) == 1 else 'sets'} {named(sets)}{as_plates}.")
    if any(not found.block.is_numbered for found in read):
        notes.append("The grid has no column numbers, so its first column is taken as column 1.")
    for found in sorted((found for found in read if found.block.open_rows), key=lambda found: found.number):
        rows = found.block.open_rows
        notes.append(f"The file ends after {rows.start} of the {rows.stop} rows of set {found.number}.")
    if unread := [found for found in contents.readings if found not in read]:
        notes.append(f"Not read: {'set' if len(unread) == 1 else 'sets'} {named(unread)}.")
    return notes


def _tidy_cells(cells: list[str], spec: DatasetSpec) -> tuple[list[str], list[int], int]:
    """The cells without asterisks and placeholders, where the asterisks were, and the count of placeholders."""
    declared = {*spec.above, *spec.below, *spec.missing}
    odd = [index for index, cell in enumerate(cells) if cell and not cell[-1].isdigit() and cell not in declared]
    masked = []
    placeholders = 0
    for index in odd:
        if is_placeholder(cells[index]):
            cells[index] = ""
            placeholders += 1
        elif found := MASKED.fullmatch(cells[index]):
            cells[index] = found[1]
            masked.append(index)
    return cells, masked, placeholders


def plate_table(contents: Contents, spec: DatasetSpec) -> PlateTable:
    assert spec.plate is not None
    source = contents.source
    picked = {name: into_plates(pick_sets(contents, "plate", name, pick)) for name, pick in spec.plate.items()}
    if len({len(plates) for plates in picked.values()}) > 1:
        found = listing(f"{count(len(plates), 'plate')} for {quote(name)}" for name, plates in picked.items())
        raise DataError(f"{source}: the picks give {found}. Each must give the same plates.")
    notes = _notes(contents, picked)
    joined = None
    for index, (name, plates) in enumerate(picked.items()):
        own = _long_table(plates, source, spec)
        cells, masked, placeholders = _tidy_cells(own.pop("cell").tolist(), spec)
        own[f"cells {index}"] = np.array(cells, object)
        own[f"masked {index}"] = np.isin(np.arange(len(cells)), masked) * 1.0
        if placeholders:
            notes.append(f"{quote(name)}: {count(placeholders, 'cell')} with a dash, ? or NaN count as no reading.")
        joined = own if joined is None else _joined(joined, own, name, source)
    assert joined is not None
    if sum(bool(plates[0][0].stamps) for plates in picked.values()) > 1:
        notes.append("The time courses are joined cycle by cycle, under the times of the first.")
    return _as_table(joined, picked, Table(source, {}, 0, notes=notes))


def _as_table(joined: _Columns, picked: dict[str, list[list[WellSet]]], table: Table) -> PlateTable:
    texts = np.column_stack([joined[f"cells {index}"] for index in range(len(picked))])
    order = np.lexsort([joined[key] for key in ("well", "cycle", "plate") if key in joined])
    order = order[(texts[order] != "").any(axis=1)]
    joined = _take(joined, order)
    table.size = len(order)
    table.cells = {name: as_cells(texts[order, index].tolist()) for index, name in enumerate(picked)}
    table.number_columns = set(picked)
    table.sample = texts[order[:_SAMPLE_CELLS]].ravel().tolist()
    masked = np.any([joined[f"masked {index}"] == 1 for index in range(len(picked))], axis=0)
    table.excluded = dict.fromkeys((np.flatnonzero(masked) + 1).tolist(), MASKED_REASON)
    plates = [list(chain.from_iterable(parts)) for parts in zip(*picked.values())]
    table.delimiter = plates[0][0].block.sheet.delimiter
    table.sheet = plates[0][0].block.sheet.name
    wells = WellNames(
        joined["well"].astype(np.int16),
        joined["plate"].astype(np.int16),
        tuple(str(number) for number in range(1, len(plates) + 1)),
        joined.get("time"),
    )
    return PlateTable(table, wells, plates)


def key_table(wells: WellNames) -> Table:
    """The columns well, plate and time."""
    table = Table("", {}, len(wells.wells))
    table.cells["well"] = as_cells(NAMES).take(wells.wells)
    table.cells["plate"] = as_cells(wells.plate_names).take(wells.plates)
    table.levels = {"well": [NAMES[well] for well in np.unique(wells.wells)], "plate": []}
    if wells.times is not None:
        times, codes = np.unique(wells.times, return_inverse=True)
        table.cells["time"] = as_cells([f"{time:.15g}" for time in times]).take(codes)
    return table
