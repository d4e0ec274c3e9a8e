"""Compare a run's tables with a case's expected ones, value by value.

An expected table has some of the real one's rows and columns, and a `tolerance`. An empty cell is not compared, `-`
asks for an empty cell, `*` for any other, and text must be equal.
"""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fitbook.reference.tolerance import share_used

Row = dict[str, str]

# The columns that say which row is meant. All others hold values.
_MODEL_KEYS = ("dataset", "group", "model")
_ROW_KEYS = (
    *("fit", "term", "contrast", "check", "quantity", "point", "row", "x", "y", "method"),
    *("level", "within", "component", "sample", "well", "plate", "rule"),
)
_COMPLETE = ("outliers", "signals")  # here a row too many is a false alarm


@dataclass(frozen=True, kw_only=True)
class ComparedValue:
    table: str
    dataset: str = ""
    group: str = ""
    model: str = ""
    family: str = ""
    row: str = ""  # the other keys, in words
    column: str
    expected: str
    found: str
    tolerance: str = ""  # empty where the two must be equal
    share_used: float

    @property
    def matches(self) -> bool:
        return self.share_used <= 1


def _read(path: Path) -> tuple[list[str], list[Row]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        return list(reader.fieldnames or ()), list(reader)


def written_rows(results: Path, table: str) -> list[Row]:
    """From the joined table, or from each dataset's where there is none."""
    paths = list(results.glob(f"tables/{table}.csv")) or sorted(results.glob(f"datasets/*/tables/{table}.csv"))
    return [row for path in paths for row in _read(path)[1]]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _judge(column: str, wanted: Row, rows: list[Row]) -> tuple[str, float]:
    """What was found, and the share of the tolerance that it uses."""
    if len(rows) != 1:
        return f"{len(rows) or 'no'} such rows", math.inf
    if column not in rows[0]:
        return "no such column", math.inf
    expected = wanted[column]
    found = rows[0][column]
    if math.isfinite(_number(expected)):
        return found, share_used(column, wanted, _number(found))
    agrees = {"-": not found, "*": bool(found)}.get(expected, found == expected)
    return found, 0 if agrees else math.inf


def _place(keys: Row, families: dict[tuple[str, str], str]) -> Row:
    place = {key: keys.get(key, "") for key in _MODEL_KEYS}
    others = [f"{key} {keys[key]}" for key in _ROW_KEYS if keys.get(key) and (key, keys[key]) != ("fit", "all")]
    return place | {"family": families.get((place["dataset"], place["model"]), ""), "row": ", ".join(others)}


def _compare_table(expected: Path, results: Path, families: dict[tuple[str, str], str]) -> Iterator[ComparedValue]:
    table = expected.stem
    header, wanted_rows = _read(expected)
    keys = [name for name in header if name in _MODEL_KEYS + _ROW_KEYS]
    columns = [name for name in header if name not in (*keys, "tolerance")]

    def key_of(row: Row) -> tuple[str, ...]:
        return tuple(row.get(key, "") for key in keys)

    written: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in written_rows(results, table):
        written[key_of(row)].append(row)

    for wanted in wanted_rows:
        place = _place(wanted, families)
        for column in filter(wanted.get, columns):
            found, used = _judge(column, wanted, written.get(key_of(wanted), []))
            tolerance = wanted["tolerance"] if math.isfinite(_number(wanted[column])) else ""
            yield ComparedValue(
                table=table,
                **place,
                column=column,
                expected=wanted[column],
                found=found,
                tolerance=tolerance,
                share_used=used,
            )

    if table in _COMPLETE:
        listed = set(map(key_of, wanted_rows))
        for key in sorted(listed ^ written.keys()):
            place = _place(dict(zip(keys, key)), families)
            wish, fact = ("present", "absent") if key in listed else ("absent", "present")
            yield ComparedValue(table=table, **place, column="the row", expected=wish, found=fact, share_used=math.inf)
        yield exactly(table, "number of rows", len(wanted_rows), sum(map(len, written.values())))


def exactly(table: str, what: str, expected: int, found: int) -> ComparedValue:
    used = 0 if found == expected else math.inf
    return ComparedValue(table=table, column=what, expected=str(expected), found=str(found), share_used=used)


def expects_rejection(expected: Path) -> bool:
    return any(row["status"] != "ok" for path in expected.glob("status.csv") for row in _read(path)[1])


def compare(expected: Path, results: Path) -> list[ComparedValue]:
    """Every value of the tables in the folder `expected`, against those of the output folder `results`."""
    families = {(row["dataset"], row["model"]): row["family"] for row in written_rows(results, "models")}
    return [each for path in sorted(expected.glob("*.csv")) for each in _compare_table(path, results, families)]
