"""The tidy tables as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fitbook.arrays import Floats
from fitbook.findings import GroupFindings
from fitbook.tables import COLUMNS, Row, Tables

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")
_BATCH_ROWS = 100_000


def all_rows(groups: Iterable[GroupFindings], more: Tables | None = None) -> Tables:
    """Each table's rows with their group and model."""
    tables: Tables = {table: [] for table in COLUMNS}
    for group in groups:
        for keys, own in [*(({"model": model.name}, model.tables) for model in group.models), ({}, group.tables)]:
            for table, rows in own.items():
                tables[table] += [{"group": group.name} | keys | row for row in rows]
    for table, rows in (more or {}).items():
        tables[table] += rows
    return tables


def observations(groups: Iterable[GroupFindings]) -> Iterator[tuple[Row, dict[str, Floats]]]:
    for group in groups:
        for model in group.models:
            for fit, columns in model.observations.items():
                yield {"group": group.name, "model": model.name, "fit": fit}, columns


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula; the apostrophe keeps it text.
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return None if value != value else float(value) if isinstance(value, float) else value


def table_text(table: str, dataset: str, rows: list[Row]) -> bytes:
    text, columns, name = io.StringIO(), COLUMNS[table], _cell(dataset)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([name, *map(_cell, map(row.get, columns[1:]))] for row in rows)
    return text.getvalue().encode(errors="replace")


def write_observations(file: BinaryIO, dataset: str, groups: Iterable[GroupFindings]) -> None:
    """Through Arrow, which prints millions of floats ten times as fast as Python does."""
    file.write(table_text("observations", dataset, []))
    if not (fits := list(observations(groups))):
        return
    which = np.repeat(np.arange(len(fits), dtype=np.int32), [len(columns["row"]) for _, columns in fits])
    keys = [
        pa.array([_cell(({"dataset": dataset} | own)[key]) or None for own, _ in fits], pa.string())
        for key in COLUMNS["observations"][:4]
    ]
    values = [np.concatenate([columns[name] for _, columns in fits]) for name in COLUMNS["observations"][4:]]
    for start in range(0, len(which), _BATCH_ROWS):
        part = slice(start, start + _BATCH_ROWS)
        arrays = [
            *(key.take(which[part]) for key in keys),
            *(pa.array(column[part], from_pandas=True) for column in values),
        ]
        pyarrow.csv.write_csv(
            pa.table(arrays, COLUMNS["observations"]), file, pyarrow.csv.WriteOptions(include_header=False)
        )
