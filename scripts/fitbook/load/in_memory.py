"""Data frames of pandas and polars, and Arrow tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from fitbook.load.cells import as_cells
from fitbook.load.columnar import Stored, as_level, columnar_table
from fitbook.load.plates.scan import Contents, sets_in
from fitbook.load.plates.sheet import Sheet
from fitbook.load.table import Request, Table


def as_arrow(data: Any) -> pa.Table | None:
    """The data as Arrow's table, if they are another library's than pandas."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return None
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):  # a LazyFrame of polars
        data = data.collect()
    is_table = hasattr(data, "schema") and hasattr(data, "__arrow_c_stream__")
    return pa.table(data) if is_table else None


def _from_pandas(column: pd.Series) -> Stored:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        levels = as_cells(map(as_level, column.cat.categories))
        array = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), levels)
    elif column.dtype == object:  # its cells can be of several types
        array = pa.array(column.map(as_level, na_action="ignore"), from_pandas=True)
    else:
        array = pa.array(column, from_pandas=True)
    return Stored(pa.field("", array.type), array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))


def read_in_memory(data: Any, source: str, request: Request) -> Table:
    arrow = as_arrow(data)
    if arrow is not None:
        return columnar_table(
            source, arrow.column_names, len(arrow), lambda i: Stored(arrow.field(i), arrow[i]), request
        )
    frame = pd.DataFrame(data)
    header = list(map(str, frame.columns))
    return columnar_table(source, header, len(frame), lambda i: _from_pandas(frame.iloc[:, i]), request)


@dataclass
class MemoryInput:
    data: Any
    name: str
    source = None

    @cached_property
    def contents(self) -> Contents:
        """The frame as a sheet: its header, then its rows, each after its label if the index has any."""
        arrow = as_arrow(self.data)
        frame = pd.DataFrame(self.data) if arrow is None else arrow.to_pandas()
        if not pd.api.types.is_integer_dtype(frame.index) or frame.index.name:
            frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
        cells = frame.astype(object).where(frame.notna(), "").map(as_level)
        rows = [list(map(as_level, frame.columns)), *cells.to_numpy().tolist()]
        return Contents(self.name, sets_in([Sheet(enumerate(rows))], self.name))

    def table(self, request: Request) -> Table:
        return read_in_memory(self.data, self.name, request)
