"""The key `wide`: stack columns that stand side by side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.config.preparing import Wide
from fitbook.errors import DataError
from fitbook.load.cells import as_cells, is_among
from fitbook.load.header import match_columns
from fitbook.load.inputs import Input
from fitbook.load.table import Request, Table
from fitbook.words import count, fold, quote

_UNNAMED = re.compile(r"Unnamed: \d+")  # what pandas makes of an empty header


@dataclass(frozen=True)
class _Stacked:
    position: int
    name: str
    is_replicate: bool  # its own header is empty

    @property
    def key(self) -> str:
        """Replicates share a name, so the table holds each under one that no header can have."""
        return f"\0{self.position}"


@dataclass(frozen=True)
class _WideRequest(Request):
    """Asks for the kept columns and for every column to stack. Those it finds once it is shown the header."""

    wide: Wide = field(default_factory=Wide)
    stacked: list[_Stacked] = field(default_factory=list)

    def positions(self, header: Sequence[str], where: str) -> dict[str, list[int]]:
        header = ["" if _UNNAMED.fullmatch(name) else name.strip() for name in header]
        found = match_columns(header, self.wanted, self.optional, where)
        listed = {position for name in self.wide.columns for position in found.pop(name)}
        kept = {position for name in self.wide.keep for position in found[name]}
        if not self.wide.columns:
            found = {name: positions for name, positions in found.items() if kept.issuperset(positions)}
        self.stacked.clear()
        name = ""
        for position, own in enumerate(header):
            if own:
                name = own if (position in listed if listed else position not in kept) else ""
            if name:
                self.stacked.append(_Stacked(position, name, not own))
        if not self.stacked:
            raise DataError(f"{where}: wide leaves no column to stack.")
        return found | {column.key: [column.position] for column in self.stacked}


def _filled_columns(table: Table, stacked: list[_Stacked]) -> list[_Stacked]:
    filled = []
    after_gap = False
    for column in stacked:
        is_empty = not pc.any(pc.not_equal(table.cells[column.key], "")).as_py()
        if column.is_replicate and after_gap and not is_empty:
            raise DataError(
                f"{table.source}: column {column.position + 1} has no header and follows an empty column, so it may "
                f"or may not be a replicate of {quote(column.name)}. Give it a name, or delete the empty column."
            )
        after_gap = is_empty and column.is_replicate
        filled += [] if is_empty else [column]
    return filled


def wide_table(data: Input, wide: Wide, request: Request) -> Table:
    """Row by row, and within a row from left to right. An empty cell gives no row."""
    known = {fold(name) for name in (wide.names, wide.values, *wide.columns)}
    others = [name for name in (*request.wanted, *request.optional) if fold(name) not in known]
    asked = _WideRequest([*wide.keep, *wide.columns], others, wide=wide)
    table = data.table(asked)
    stacked = _filled_columns(table, asked.stacked)
    if not stacked:
        raise DataError(f"{table.source}: the columns to stack are empty.")
    by_column = pa.concat_arrays([table.cells[column.key] for column in stacked])
    is_filled = ~is_among(by_column, [""])
    rows, columns = np.nonzero(is_filled.reshape(len(stacked), table.size).T)
    names = [column.name for column in stacked]
    cells = {name: cells.take(rows) for name, cells in table.cells.items() if not name.startswith("\0")}
    cells[wide.names] = as_cells(names).take(columns)
    cells[wide.values] = by_column.take(columns * table.size + rows)
    doubts = [replace(doubt, positions=np.flatnonzero(np.isin(rows, doubt.positions))) for doubt in table.doubts]
    lines = None if table.lines is None else table.lines[rows]
    long = replace(table, cells=cells, size=len(rows), lines=lines, doubts=doubts, number_columns={wide.values})
    long.order_levels(wide.names, list(dict.fromkeys(names)))
    long.notes.append(f"{count(len(stacked), 'column')} were stacked into {quote(wide.values)}, row by row.")
    long.answer(request)
    return long
