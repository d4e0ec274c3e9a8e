"""`fitbook show`: what a file holds, and how a config names it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.files import is_parquet
from fitbook.load.other_shapes import is_plate_file, whole_table
from fitbook.load.plates.scan import scan
from fitbook.load.plates.sets import WellSet
from fitbook.load.plates.wells import NAMES
from fitbook.load.prism import data_tables, is_prism
from fitbook.load.source import Source, read_source
from fitbook.load.workbook import is_workbook, visible_sheets
from fitbook.validation.validate import validate
from fitbook.words import count, listing, quote, shorten

_VALUES_SHOWN = 4
_COLUMNS_SHOWN = 30
_NOTES_SHOWN = 3  # lines above a set's heading


def _set_lines(found: WellSet) -> Iterator[str]:
    yield f"{found.number or '-':>3}  {shorten(found.title, 110) or '(no title)'}"
    yield f"     {found.shape}; {found.place}"
    if notes := found.block.notes[:_NOTES_SHOWN]:
        yield f"     above it: {shorten(' / '.join(' '.join(line) for line in reversed(notes)), 100)}"
    values = (f"{NAMES[well]} {shorten(cell, 20)}" for well, cell in zip(found.wells, found.cells) if cell)
    time = f"at {found.stamps[0]}: " if found.stamps else ""
    yield f"     {time}{'  '.join(islice(values, _VALUES_SHOWN))}"
    if problem := found.block.problem or found.problem:
        yield f"     cannot be read: {problem}"


def _prism_lines(source: Source) -> Iterator[str]:
    yield "Prism data tables. `sheet` takes a title or a number, and the columns are x, group and y."
    for number, table in enumerate(data_tables(source), 1):
        groups = dict.fromkeys(value.group for value in table.values)
        yield f"{number:>3}  {table.title}"
        yield f"     {count(len(table.values), 'value')}, under {listing(map(quote, groups)) or 'no group'}"
        if table.summary:
            yield f"     cannot be read: it holds {table.summary}"
        elif table.values:
            yield f"     {'  '.join(value.y for value in table.values[:_VALUES_SHOWN])}"


def _table_lines(source: Source, spec: DatasetSpec, most_columns: int) -> Iterator[str]:
    try:
        header, table = whole_table(source, spec)
    except DataError as error:
        yield f"No table: {error.with_hint}"
        return
    place = "" if table.lines is None else f", {table.line_word}s {table.lines[0]} to {table.lines[-1]}"
    yield f"Table in {table.source}{place}: {count(table.size, 'row')}, {count(len(header), 'column')}"
    for name, cells in islice(zip(header, table.cells.values()), most_columns):
        values = (shorten(cell, 20) for cell in cells[:_VALUES_SHOWN].to_pylist())
        yield f"     {shorten(name) or '(no name)'}: {'  '.join(values)}"


def contents_lines(path: Path, keys: dict[str, str | None]) -> Iterator[str]:
    """`keys` are those of a dataset."""
    source = read_source(path)
    if is_prism(source):
        yield from _prism_lines(source)
        return
    (spec,) = validate({"datasets": [{"path": str(path), "models": {"any": "y ~ 1"}, **keys}]}).datasets
    sets = [] if is_parquet(source) else [found for found in scan(source, spec).sets if any(found.cells)]
    readings = [found for found in sets if found.holds_readings]
    others = [found for found in sets if not found.holds_readings and not found.is_bookkeeping]
    if readings:
        yield "Sets of readings. `plate: {od: 1}` picks by number, and `plate: {od: TEXT}` by a title."
    for found in readings:
        yield from _set_lines(found)
    if others := [found for found in others if readings or found.block.kind == "grid"]:
        yield "Words by well. `layout: {sample: TEXT}` picks by a title."
    for found in others:
        yield from _set_lines(found)
    # Beside plates, the other sheets hold the instrument's settings.
    most_columns = 0 if is_plate_file(readings) else _COLUMNS_SHOWN
    for sheet in visible_sheets(source) if is_workbook(source) else [None]:
        own = [found for found in sets if found.block.sheet.name == sheet]
        if not is_plate_file(own):
            yield from _table_lines(source, spec.model_copy(update={"sheet": sheet}), most_columns)
