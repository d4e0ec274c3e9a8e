"""Join a layout to the rows, well by well."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Integers, Mask
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.cells import as_cells, is_among
from fitbook.load.columns import type_columns
from fitbook.load.frame import Column
from fitbook.load.needs import labelled_columns
from fitbook.load.plates.wells import NAMES, parse_well, position
from fitbook.prepare.layout_files import WellTable
from fitbook.prepare.plate_table import PlateTable
from fitbook.prepare.wells import WellKeys, positions_in
from fitbook.words import count, listing, quote


class Joined(NamedTuple):
    columns: dict[str, Column]
    unused: Mask
    unread: list[tuple[int, int]]  # a plate's index and a well: in the layout, but with no reading
    notes: list[str]
    layout_rows: Integers  # for each row of the data, or -1


def _is_filled(layout: WellTable, spec: DatasetSpec) -> Mask:
    empty = [is_among(cells, ["", *spec.missing]) for cells in layout.table.cells.values()]
    filled = ~np.logical_and.reduce([np.ones(layout.table.size, bool), *empty])
    if not filled.any():
        raise DataError(f"{layout.table.source}: the layout is blank. Fill in the wells that are in use.")
    return filled


def _refuse_other_names(layout: WellTable) -> None:
    table = layout.table
    for index, name in enumerate(layout.wells):
        if parse_well(name) is None:
            place = table.source if table.lines is None else table.place(table.lines[index])
            raise DataError(f"{place}: {quote(name)} is not a well.")


def _plate_numbers(layout: WellTable, plates: list[str], names: tuple[str, ...], source: str) -> Integers:
    """For each of the layout's rows, which of the data's plates it is about, or -1."""
    own = dict.fromkeys(plates)
    if lacking := [name for name in names if name not in own]:
        raise DataError(
            f"{layout.table.source}: the layout goes by plate, and lacks {len(lacking)} of the "
            f"{count(len(names), 'plate')} of {source}.",
            f"The data have {listing(map(quote, names))}, the layout {listing(map(quote, own))}.",
        )
    return positions_in(names, plates)


def _layout_rows(layout: WellTable, keys: WellKeys, source: str) -> Integers:
    """For each row of the data, the layout's row, or -1."""
    if (keys.wells.wells >= 0).all():
        _refuse_other_names(layout)
    wells = positions_in(keys.names, layout.wells)
    plates: Integers = np.zeros(len(wells), int)
    row_plates: Integers = np.zeros(len(keys.codes), int)
    if layout.plates is not None:
        plates = _plate_numbers(layout, layout.plates, keys.wells.plate_names, source)
        row_plates = keys.wells.plates
    known = np.flatnonzero((wells >= 0) & (plates >= 0))
    in_layout = plates[known] * len(keys.names) + wells[known]
    in_data = row_plates.astype(int) * len(keys.names) + keys.codes
    return np.append(known, -1)[pc.index_in(in_data, pa.array(in_layout)).fill_null(-1).to_numpy()]


def _unread(layout: WellTable, filled: Mask, keys: WellKeys) -> list[tuple[int, int]]:
    wells = [parse_well(name) for name in layout.wells]
    read = set(zip(keys.wells.plates.tolist(), keys.wells.wells.tolist()))
    numbers = {name: number for number, name in enumerate(keys.wells.plate_names)}
    wanted = []
    for index in np.flatnonzero(filled).tolist():
        plates = numbers.values() if layout.plates is None else [numbers.get(layout.plates[index])]
        wanted += [(plate, well) for plate in plates if plate is not None and (well := wells[index]) is not None]
    return sorted(set(wanted) - read)


def _check_size(layout: WellTable, plates: PlateTable, unread: list[tuple[int, int]]) -> None:
    source = plates.table.source
    for size in set(layout.sizes):
        if outside := [well for well in np.unique(plates.wells.wells).tolist() if not size.holds(well)]:
            raise DataError(
                f"{layout.table.source} is a layout of {size} wells, but {source} has readings outside it, such as "
                f"{NAMES[outside[0]]}. Give the layout all of the plate's rows and columns."
            )
    for plate, well in unread:
        blocks = [found.block for found in plates.plates[plate]]
        sizes = [block.size for block in blocks if block.size]
        if len(sizes) == len(blocks) and not any(size.holds(well) for size in sizes):
            raise DataError(
                f"{source} is a plate of {sizes[0]} wells, but {layout.table.source} is the layout of a larger one: "
                f"it fills well {NAMES[well]}."
            )
        for block in blocks:
            if position(well)[0] in block.open_rows:
                raise DataError(
                    f"{source}, {block.sheet.place(block.bottom)}: the grid is cut short. The file ends after "
                    f"{block.open_rows.start} of its rows, and the layout goes on to well {NAMES[well]}."
                )


def layout_columns(
    layout: WellTable, names: dict[str, str], rows: Integers, spec: DatasetSpec, labelled: Collection[str]
) -> tuple[dict[str, Column], list[str]]:
    """At these rows of the layout, with the notes on how they were read."""
    # The row -1 is an empty one at the end.
    cells = {name: pa.concat_arrays([layout.table.cells[own], as_cells([""])]) for name, own in names.items()}
    table = replace(layout.table, cells=cells, size=layout.table.size + 1, notes=[])
    frame = type_columns(table, spec.model_copy(update={"above": [], "below": []}), labelled)
    return {name: column.take(rows) for name, column in frame.columns.items()}, table.notes


def join_layout(
    layout: WellTable, names: dict[str, str], keys: WellKeys, plates: PlateTable | None, source: str, spec: DatasetSpec
) -> Joined:
    """`names` maps each name in use to the layout's spelling of it."""
    filled = _is_filled(layout, spec)
    rows = _layout_rows(layout, keys, source)
    unread = _unread(layout, filled, keys)
    if plates:
        _check_size(layout, plates, unread)
    unused = ~np.append(filled, False)[rows]
    if unused.all():
        raise DataError(f"{layout.table.source}: the layout fills none of the wells that {source} has.")
    columns, notes = layout_columns(layout, names, rows, spec, labelled_columns(spec))
    if unused.any():
        blank = len(set(zip(keys.wells.plates[unused].tolist(), keys.codes[unused].tolist())))
        notes.append(f"Unused, since the layout leaves them blank: {count(blank, 'well')}.")
    if unread:
        several = len(keys.wells.plate_names) > 1
        wells = (
            NAMES[well] + (f" of plate {keys.wells.plate_names[plate]}" if several else "") for plate, well in unread
        )
        notes.append(f"In the layout, but with no reading: {listing(wells)}.")
    return Joined(columns, unused, unread, notes, rows)
