"""The table of a prepared dataset: its rows as they were fitted."""

from typing import Any, BinaryIO

import numpy as np

from fitbook.load.dates import NUMPY_TYPES
from fitbook.load.frame import Frame
from fitbook.numerics.blocks import spans
from fitbook.render.export.csv_tables import encode_lines, text_cell

_OWN_COLUMNS = ("dataset", "row")
_BATCH_ROWS = 20_000


def _cells(frame: Frame, name: str) -> list[Any]:
    column = frame.columns[name]
    has_value = ~np.isnan(column.values)
    cells = np.full(len(frame), None, object)
    if column.kind in NUMPY_TYPES:
        cells[has_value] = column.values[has_value].astype(NUMPY_TYPES[column.kind]).astype(str)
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


def _printed(column: list[Any]) -> list[str]:
    """A column can hold both numbers and text."""
    texts = {cell: text_cell(cell) for cell in set(column) if cell is None or isinstance(cell, str)}
    return [texts[cell] if cell in texts else repr(cell) for cell in column]


def write_data(file: BinaryIO, dataset: str, frame: Frame) -> None:
    for rows in spans(len(frame), _BATCH_ROWS):
        columns = data_columns(frame.take(rows))
        if not rows.start:
            file.write(encode_lines("dataset", [",".join(map(text_cell, columns))]))
        file.write(encode_lines(dataset, list(map(",".join, zip(*map(_printed, columns.values()))))))
