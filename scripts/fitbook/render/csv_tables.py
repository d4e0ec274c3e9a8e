"""The tidy tables as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fitbook.results.findings import Observations
from fitbook.results.tidy import Keys
from fitbook.tables import COLUMNS

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")
_BATCH_ROWS = 100_000


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula; the apostrophe keeps it text.
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return None if value != value else float(value) if isinstance(value, float) else value


def as_typed(text: str) -> str:
    """A cell of these tables, without the apostrophe that was put before it."""
    return text[1:] if text[:1] == "'" and _cell(text[1:]) == text else text


def table_text(table: str, dataset: str, rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    name = _cell(dataset)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS[table])
    writer.writerows([name, *map(_cell, row)] for row in rows)
    return text.getvalue().encode(errors="replace")


def write_observations(file: BinaryIO, dataset: str, fits: list[tuple[Keys, Observations]]) -> None:
    """Through Arrow, which prints millions of floats ten times as fast as Python does."""
    file.write(table_text("observations", dataset, []))
    if not fits:
        return
    which = np.repeat(np.arange(len(fits), dtype=np.int32), [len(columns.row) for _, columns in fits])
    names = zip(*((dataset, *keys) for keys, _ in fits))
    keys = [pa.array([_cell(name) or None for name in column], pa.string()) for column in names]
    *values, wells = (np.concatenate(parts) for parts in zip(*(columns for _, columns in fits)))
    for start in range(0, len(which), _BATCH_ROWS):
        part = slice(start, start + _BATCH_ROWS)
        arrays = [
            *(key.take(which[part]) for key in keys),
            *(pa.array(column[part], from_pandas=True) for column in values),
            pa.array(wells[part], pa.string()),
        ]
        pyarrow.csv.write_csv(
            pa.table(arrays, COLUMNS["observations"]), file, pyarrow.csv.WriteOptions(include_header=False)
        )
