"""The tables of a prepared dataset: its rows as they were fitted, and its plates' controls."""

import csv
import io
from dataclasses import astuple
from typing import Any

import numpy as np

from fitbook.load.frame import Frame
from fitbook.prepare.dataset import Origin
from fitbook.render.csv_tables import _cell

_DATE_UNITS = {"date": "D", "datetime": "s"}
_OWN_COLUMNS = ("dataset", "row")


def plate_rows(origin: Origin) -> list[tuple[Any, ...]]:
    return [astuple(plate) for plate in origin.controls]


def _cells(frame: Frame, name: str) -> list[Any]:
    column = frame.columns[name]
    has_value = ~np.isnan(column.values)
    cells = np.full(len(frame), None, object)
    if column.kind in _DATE_UNITS:
        cells[has_value] = column.values[has_value].astype(f"datetime64[{_DATE_UNITS[column.kind]}]").astype(str)
    else:
        cells[has_value] = column.values[has_value]
    if column.codes is not None:
        # Levels, and cells that could not be read, are given as the file has them.
        as_text = ~has_value | frame.is_factor(name)
        cells[as_text] = np.array([*column.levels, None], object)[column.codes[as_text]]
    if column.beyond:
        for index in np.flatnonzero(column.beyond.either).tolist():
            cells[index] = column.beyond.words(index)
    return cells.tolist()


def data_columns(frame: Frame) -> dict[str, list[Any]]:
    """All but `dataset`. A user's column of one of our two names gets an underscore."""
    own = {name + "_" * (name in _OWN_COLUMNS): _cells(frame, name) for name in frame.columns}
    return {"row": frame.rows.tolist()} | own


def data_text(dataset: str, frame: Frame) -> bytes:
    columns = data_columns(frame)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, ["dataset", *columns]))
    writer.writerows(zip([_cell(dataset)] * len(frame), *(map(_cell, cells) for cells in columns.values())))
    return text.getvalue().encode(errors="replace")
