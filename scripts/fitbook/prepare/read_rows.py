"""The columns that are read and not computed: those of the file, of its name and of its layout."""

from collections.abc import Collection
from dataclasses import replace

from fitbook.config.datasets import Dataset
from fitbook.config.preparing import NAME_PART
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError, MissingColumnError
from fitbook.load.header import match_columns
from fitbook.load.inputs import Input
from fitbook.load.needs import request_before_preparing
from fitbook.load.plates.wells import smallest_plate
from fitbook.load.table import Request, Table
from fitbook.prepare.layout import join_layout, layout_columns
from fitbook.prepare.layout_files import WellTable, read_layout
from fitbook.prepare.made import made_columns
from fitbook.prepare.name_parts import name_columns
from fitbook.prepare.plate_table import PlateTable, key_table, plate_table
from fitbook.prepare.rows import Rows, typed_rows
from fitbook.prepare.side_inputs import Opener
from fitbook.prepare.wells import WellKeys, excluded_wells
from fitbook.prepare.wide import wide_table
from fitbook.words import listing, quote


def _spellings(header: Collection[str], request: Request) -> dict[str, str]:
    """The requested names that are in this header, each with the header's own spelling."""
    own = list(header)
    found = match_columns(own, (), [*request.wanted, *request.optional], "")
    return {name: own[positions[0]] for name, positions in found.items()}


def _for_the_file(request: Request, given: Collection[str], needs_wells: bool) -> Request:
    """What others give is still looked for, so that a name which is in both places is found out."""
    wanted = [name for name in request.wanted if name not in given]
    optional = [*request.optional, *given]
    if needs_wells:
        wanted = list(dict.fromkeys([*wanted, "well"]))
        optional.append("plate")
    return Request(wanted, optional, set(request.responses) - set(given), set(request.predictors) - set(given))


def _plain_table(data: Input, spec: DatasetSpec, request: Request) -> Table:
    return wide_table(data, spec.wide, request) if spec.wide else data.table(request)


def _plate_rows(plates: PlateTable, spec: DatasetSpec, request: Request) -> Rows:
    keys = key_table(plates.wells)
    header = [*keys.cells, *plates.table.cells]
    request.positions(header, plates.table.source)
    for table in (keys, plates.table):
        table.answer(Request((), [*request.wanted, *request.optional]))
    rows = typed_rows(plates.table, spec)
    rows.frame = rows.frame.having(made_columns(keys.cells, spec, keys.levels) | dict(rows.frame.columns))
    rows.readings = list(spec.plate or ())
    return rows


def _with_layout_names(error: MissingColumnError, layout: WellTable | None) -> MissingColumnError:
    if layout is None:
        return error
    return MissingColumnError(str(error), f"{error.hint} The layout has {listing(map(quote, layout.table.cells), 20)}.")


def _refuse_shared_names(source: str, **givers: Collection[str]) -> None:
    first: dict[str, str] = {}
    for giver, names in givers.items():
        for name in names:
            if first.setdefault(name, giver) != giver:
                raise DataError(
                    f"{source}: {quote(name)} is a column of both the {first[name]} and the {giver}. Rename one."
                )


def read_rows(data: Input, dataset: Dataset, opener: Opener) -> Rows:
    spec = dataset.spec
    request = request_before_preparing(spec)
    layout = read_layout(spec.layout, data, spec, opener) if spec.layout else None
    layout_names = _spellings(layout.table.cells, request) if layout else {}
    name_parts = NAME_PART.findall(spec.name_parts or "")
    needs_wells = layout is not None or any(exclusion.well for exclusion in spec.exclude)
    request = _for_the_file(request, [*layout_names, *name_parts], needs_wells)
    plates = plate_table(data.contents, spec) if spec.plate else None
    try:
        if plates:
            keys: WellKeys | None = WellKeys.of_plates(plates.wells)
            rows = _plate_rows(plates, spec, request)
        else:
            table = _plain_table(data, spec, request)
            keys = WellKeys.of_columns(table.cells["well"], table.cells.get("plate")) if needs_wells else None
            rows = typed_rows(table, spec)
    except MissingColumnError as error:
        raise _with_layout_names(error, layout) from None
    frame = rows.frame
    _refuse_shared_names(frame.source, data=frame.columns, name_parts=name_parts, layout=layout_names)
    columns = dict(frame.columns) | name_columns(dataset, len(frame))
    if keys and layout:
        joined = join_layout(layout, layout_names, keys, plates, frame.source, spec)
        columns |= joined.columns
        rows.notes += joined.notes
        rows.unused = joined.unused
        rows.unread = joined.unread
        rows.layout = list(layout_names)
        if handed_on := _spellings(layout.table.cells, Request(dataset.handed_on)):
            rows.handed_on, _ = layout_columns(layout, handed_on, joined.layout_rows, spec, handed_on)
        keys.wells.sources.update(dict.fromkeys(layout_names.keys() - spec.columns.keys(), layout.table.source))
    if keys:
        rows.excluded |= excluded_wells(spec.exclude, keys, frame.source)
    for index, sets in enumerate(plates.plates if plates else ()):
        shown = {well for found in sets for well in found.wells}
        rows.sizes.append(smallest_plate(shown | {well for plate, well in rows.unread if plate == index}))
    rows.frame = replace(frame, columns=columns, wells=keys.wells if keys else None)
    return rows
