"""When a file fails as a plain table: whether it is a plate or a wide table, and the key that reads it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.files import is_parquet, read_table
from fitbook.load.plates.cells import WELL_CAPTION, are_readings, is_reading
from fitbook.load.plates.scan import scan
from fitbook.load.plates.sets import WellSet
from fitbook.load.prism import is_prism
from fitbook.load.source import Source
from fitbook.load.table import Request, Table

_LARGEST_SEARCHED = 10**7  # bytes; a guess at the shape must not cost more than reading a large table does
_ROWS_SEARCHED = 200
_FEWEST_WELLS = 6
_MANY_WELLS = 48


@dataclass(frozen=True)
class _ByPosition(Request):
    """Asks for every column under its position, and keeps the header that it is shown."""

    header: list[str] = field(default_factory=list)

    def positions(self, header: Sequence[str], where: str) -> dict[str, list[int]]:
        self.header[:] = [name.strip() for name in header]
        return {str(position): [position] for position in range(len(header))}


def whole_table(source: Source, spec: DatasetSpec) -> tuple[list[str], Table]:
    """The header, and a table with all of its columns in order, even those with no name or the same name."""
    request = _ByPosition()
    table = read_table(source, spec, request)
    return request.header, table


def is_plain_list(found: WellSet) -> bool:
    """A list of wells whose header is the file's first line is a plain table too."""
    return found.block.kind == "list" and found.block.top == 0 and len(found.lines) == len(set(found.lines))


def _is_surely_a_plate(found: WellSet) -> bool:
    """Some lines of a plain table can look like a small or disordered grid by chance."""
    if found.block.kind != "grid":
        return not is_plain_list(found) and len(found.cells) >= _FEWEST_WELLS
    is_regular = found.block.is_numbered and not found.block.problem and found.wells == sorted(found.wells)
    is_deep = len(set(found.lines)) > 1
    return len(set(found.wells)) >= (_FEWEST_WELLS if is_regular and is_deep else _MANY_WELLS)


def is_plate_file(sets: list[WellSet]) -> bool:
    return any(map(_is_surely_a_plate, sets))


def names_wells(sets: list[WellSet]) -> bool:
    """Whether the file is a plain list with a column called Well."""
    return bool(sets) and is_plain_list(sets[0]) and any(map(WELL_CAPTION.fullmatch, sets[0].block.sheet.rows[0]))


def readings_if_any(source: Source, spec: DatasetSpec) -> list[WellSet]:
    """For a file that may be anything. Reading it as a table will name what is wrong with it."""
    if len(source.data) <= _LARGEST_SEARCHED and not is_prism(source) and not is_parquet(source):
        with suppress(DataError):
            return scan(source, spec).readings
    return []


def kept_if_wide(source: Source, spec: DatasetSpec) -> list[str] | None:
    """If numbers stand under empty, repeated or numeric headers: the columns before those, which are to be kept."""
    if len(source.data) > _LARGEST_SEARCHED or is_prism(source) or is_parquet(source):
        return None
    try:
        names, table = whole_table(source, spec)
    except DataError:
        return None
    columns = list(table.cells.values())
    has_numbers = [are_readings(cells[:_ROWS_SEARCHED].to_pylist()) for cells in columns]
    for position, (name, following) in enumerate(pairwise(names)):
        has_replicate = following in ("", name) and not columns[position].equals(columns[position + 1])
        starts_numbers = position > 0 and len(names) - position > 2 and all(map(is_reading, names[position:]))
        if name and (has_replicate or starts_numbers) and all(has_numbers[position : position + 2]):
            return [name for name in names[:position] if name]
    return None


def advice_on_shape(source: Source, spec: DatasetSpec) -> str:
    """A sentence with a space before it, or nothing."""
    readings = readings_if_any(source, spec)
    if is_plate_file(readings):
        return " The file holds readings by well. Set plate to read them, as in plate: od; fitbook show lists them."
    if kept_if_wide(source, spec) is not None:
        return " The file has readings side by side. Set wide to stack them, as in wide: {keep: [dose]}."
    if names_wells(readings) and not spec.layout:
        return " The file lists wells: plate names their readings, and layout adds columns by well."
    return ""
