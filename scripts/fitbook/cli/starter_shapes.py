"""What `fitbook init --from` writes for a plate, a wide table or a Prism file. Each gives the template's values."""

import csv
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.expressions.nodes import backtick
from fitbook.load.other_shapes import is_plate_file, kept_if_wide, names_wells, readings_if_any, whole_table
from fitbook.load.plates.cells import MASKED, are_readings, is_overflow, is_placeholder
from fitbook.load.plates.picks import describe, refuse_if_faulty
from fitbook.load.plates.sets import WellSet
from fitbook.load.plates.times import TimeReader
from fitbook.load.plates.wells import ROW_LETTERS, PlateSize, smallest_plate
from fitbook.load.prism import data_tables, is_prism
from fitbook.load.source import Source, read_source
from fitbook.words import fold

LAYOUT_COLUMNS = ("role", "sample", "conc")
_SETS_LISTED = 20


def blank_layout(size: PlateSize) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for name in LAYOUT_COLUMNS:
        writer.writerow([name, *range(1, size.columns + 1)])
        writer.writerows([letter, *[""] * size.columns] for letter in ROW_LETTERS[: size.rows])
        writer.writerow([])
    return text.getvalue()


def _stray_words(cells: list[str]) -> dict[str, list[str]]:
    """The words among the numbers, under the key that most likely declares them."""
    words: dict[str, list[str]] = {"above": [], "below": [], "missing": []}
    for cell in sorted(set(cells)):
        if is_overflow(cell) or cell.startswith((">", "≥")):
            words["above"].append(cell)
        elif cell.startswith(("<", "≤")):
            words["below"].append(cell)
        elif not is_placeholder(cell) and not MASKED.fullmatch(cell) and not any(map(str.isdigit, cell)):
            words["missing"].append(cell)
    return words


def _time_key(found: WellSet) -> str | None:
    """The setting that the file leaves open, with a value for the user to check."""
    readers = {
        None: TimeReader(None, None, None, None),
        "time_unit: seconds": TimeReader("seconds", None, None, None),
        "times: hours_minutes": TimeReader(None, "hours_minutes", None, None),
    }
    for key, reader in readers.items():
        with suppress(DataError):
            reader.seconds(list(set(found.stamps)), found.time_caption, found.block.sheet.delimiter, "")
            return key
    return None


def _is_design(readings: list[WellSet]) -> bool:
    """Whether the file is a table with wells that has something to fit against already, such as the dose."""
    if len(readings) < 2 or any(found.block.kind != "list" for found in readings):
        return False
    # A concentration after the readings is the instrument's own result.
    if fold(readings[0].title).startswith(("dose", "conc")):
        return True
    recurs = any(found.stamps or 1 < len(set(found.cells)) <= len(found.cells) / 2 for found in readings)
    return recurs and names_wells(readings)


def _likely_raw(readings: list[WellSet]) -> WellSet:
    """The first set that varies much: a grid of doses has few values, and results follow what they are made of."""
    sound = [found for found in readings if not found.block.problem and not found.problem] or readings
    variety = [len(set(found.cells)) for found in sound]
    return next(found for found, distinct in zip(sound, variety) if 2 * distinct >= max(variety))


def _plate_start(readings: list[WellSet], source: str) -> dict[str, Any] | None:
    if not (is_plate_file(readings) or names_wells(readings)) or _is_design(readings):
        return None
    chosen = _likely_raw(readings)
    refuse_if_faulty(chosen, source)
    return {
        "plate": chosen.number if len(readings) > 1 else "only",
        "sets": [" ".join(describe(found).split()) for found in readings[:_SETS_LISTED]],
        "time_key": _time_key(chosen) if chosen.stamps else None,
        "layout": blank_layout(smallest_plate(chosen.wells)),
        "formula": "signal ~ time" if len(set(chosen.stamps)) > 2 else "signal ~ 1",
        "response": "signal",
    } | _stray_words(chosen.cells)


def _wide_start(source: Source, spec: DatasetSpec) -> dict[str, Any] | None:
    keep = kept_if_wide(source, spec)
    if keep is None:
        return None
    header, table = whole_table(source, spec)
    columns = [cells.to_pylist() for cells in table.cells.values()]
    first = header.index(keep[-1]) + 1 if keep else 0
    stacked = {name for name in header[first:] if name}
    names = "group" if "group" not in keep else "header"
    values = "response" if "response" not in keep else "value"
    terms = [backtick(name) for name in keep if are_readings(columns[header.index(name)])][:1]
    terms += [names] if len(stacked) > 1 else []
    return {
        "sheet": table.sheet,
        "wide": {"keep": keep, "names": names, "values": values},
        "formula": f"{values} ~ {' + '.join(terms) or 1}",
        "response": values,
    } | _stray_words([cell for cells in columns[first:] for cell in cells])


def _prism_start(source: Source) -> dict[str, Any]:
    tables = data_tables(source)
    usable = [(number, table) for number, table in enumerate(tables, 1) if table.values and not table.summary]
    if not usable:
        raise DataError(f"{source.name} has no data table of single values.")
    number, table = usable[0]
    terms = [name for name in ("x", "group") if len({getattr(value, name) for value in table.values}) > 1]
    is_unique = sum(other.title == table.title for other in tables) == 1
    return {
        "sheet": table.title if is_unique and table.title else str(number),
        "formula": f"y ~ {' + '.join(terms) or 1}",
        "response": "y",
        "columns": ["x", "group", "y"],
    }


def shaped_start(path: Path) -> dict[str, Any] | None:
    """Nothing for a plain table."""
    source = read_source(path)
    if is_prism(source):
        return _prism_start(source)
    spec = DatasetSpec.model_validate({"path": str(path), "models": {"first": "y ~ 1"}})
    return _plate_start(readings_if_any(source, spec), source.name) or _wide_start(source, spec)
