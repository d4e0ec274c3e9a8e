"""The wanted columns of a file as text: what every reader is asked for, and what it gives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from fitbook.arrays import Integers, Mask
from fitbook.errors import DataError
from fitbook.load.header import filled, match_columns
from fitbook.load.numbers import read_typed
from fitbook.words import listing, quote


@dataclass(frozen=True)
class Request:
    """Which columns to read. With no names at all: every named column."""

    wanted: Collection[str] = ()
    optional: Collection[str] = ()
    responses: Collection[str] = ()  # the columns in which a subtotal would be fitted
    predictors: Collection[str] = ()

    def positions(self, header: Sequence[str], where: str) -> dict[str, list[int]]:
        wanted = self.wanted if self.wanted or self.optional else filled(header)
        return match_columns(header, wanted, self.optional, where)


@dataclass(frozen=True)
class Doubt:
    """Rows that seem not to be data. They are an error only if one of them would be fitted."""

    positions: Integers  # among the table's rows
    problem: str
    remedy: str
    hint: str = ""


@dataclass
class Table:
    source: str
    cells: dict[str, pa.Array]
    size: int
    lines: Integers | None = None
    line_word: str = "line"
    sheet: str | None = None
    delimiter: str | None = None  # None: the format stores numbers as numbers
    sample: list[str] = field(default_factory=list)  # cells of every column, as evidence of the decimal mark
    notes: list[str] = field(default_factory=list)  # for the report, so they quote no cell
    levels: dict[str, list[str]] = field(default_factory=dict)  # of columns stored as categorical; [] if in no order
    doubts: list[Doubt] = field(default_factory=list)
    excluded: dict[int, str] = field(default_factory=dict)  # rows that the file itself strikes out, with the reason
    number_columns: set[str] = field(default_factory=set)  # they hold readings, however many words are among them
    is_reshaped: bool = False  # its rows are not the file's

    def order_levels(self, name: str, levels: list[str]) -> None:
        """Make the column a factor with its levels in this order, unless they are all numbers."""
        if not read_typed(levels).numeric.all():
            self.levels[name] = levels

    def answer(self, request: Request) -> None:
        """For a table that has all its columns already: give each also under the request's spelling of it."""
        header = list(self.cells)
        for name, (position, *_) in request.positions(header, self.source).items():
            own = header[position]
            self.cells[name] = self.cells[own]
            self.levels |= {name: self.levels[own]} if own in self.levels else {}
            self.number_columns |= {name} if own in self.number_columns else set()

    def place(self, line: int) -> str:
        return f"{self.source}, {self.line_word} {line}"

    def doubted(self) -> Mask:
        mask = np.zeros(self.size, bool)
        for doubt in self.doubts:
            mask[doubt.positions] = True
        return mask


def one_copy(name: str, copies: dict[int, pa.Array], where: str) -> pa.Array:
    """The cells of a column that may have been exported more than once. `copies` goes by position."""
    first, *others = copies.values()
    if not all(first.equals(other) for other in others):
        columns = listing(position + 1 for position in copies)
        raise DataError(
            f"{where}: the header {quote(name)} is repeated, in columns {columns}, and their cells differ. Rename one."
        )
    return first
