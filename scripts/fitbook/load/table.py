"""The wanted columns of a file as text, cut out from between titles, units and totals."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Integers
from fitbook.errors import DataError
from fitbook.load.header import Line, filled, is_datum, is_units, match_columns
from fitbook.load.numbers import read_numbers
from fitbook.words import fold, listing, quote

_CHUNK_LINES = 20_000
_FOOTER_LINES = 8
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|sd|stdev|sem|min|max|count|n")


@dataclass(frozen=True)
class Request:
    """Which columns to read. With no names at all: every named column."""

    wanted: Collection[str] = ()
    optional: Collection[str] = ()

    def positions(self, header: Sequence[str], where: str) -> dict[str, int]:
        wanted = self.wanted if self.wanted or self.optional else filled(header)
        return match_columns(header, wanted, self.optional, where)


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
    notes: list[str] = field(default_factory=list)


def _collect(table: Table, body: Iterator[Line], positions: dict[str, int], header: list[str]) -> list[Line]:
    """Fill the table from the lines below the header, and return the last of them."""
    parts: dict[str, list[pa.Array]] = {name: [] for name in positions}
    width = max((index + 1 for index, name in enumerate(header) if name.strip()), default=0)
    kept_lines, short_lines, tail = [np.zeros(0, int)], [], list[Line]()
    while chunk := list(islice(body, _CHUNK_LINES)):
        lines = np.array([line for line, _ in chunk])
        rows = pa.array([cells for _, cells in chunk], pa.list_(pa.large_string()))
        offsets, flat = rows.offsets.to_numpy(), pc.utf8_trim_whitespace(rows.flatten())
        filled_before = np.concatenate([[0], np.cumsum(pc.binary_length(flat).to_numpy() > 0)])
        starts, ends = offsets[:-1], offsets[1:]
        # Notes to the right of a table are harmless. A row that is longer than the header may have shifted.
        surplus = (filled_before[ends] > filled_before[np.minimum(starts + width, ends)]) & (
            ends - starts > len(header)
        )
        if surplus.any():
            line, cells = chunk[int(np.argmax(surplus))]
            raise DataError(
                f"{table.source}, line {line}: it has {len(cells)} cells, but the header has {len(header)}. Look for a "
                "decimal comma, a delimiter in unquoted text, or a missing column name; or set last_line above it."
            )
        keep = filled_before[ends] > filled_before[starts]
        for name, position in positions.items():
            index = starts[keep] + position
            parts[name].append(flat.take(pa.array(index, mask=index >= ends[keep])).fill_null(""))
        kept_lines.append(lines[keep])
        short_lines += lines[keep & (ends - starts <= max(positions.values(), default=0))].tolist()
        tail = [*tail, *(chunk[index] for index in np.flatnonzero(keep)[-_FOOTER_LINES - 1 :])][-_FOOTER_LINES - 1 :]
    table.lines = np.concatenate(kept_lines)
    table.size = len(table.lines)
    table.cells = {name: pa.chunked_array(arrays, pa.large_string()).combine_chunks() for name, arrays in parts.items()}
    if short_lines:
        table.notes.append(f"Cells absent at the end of line {listing(short_lines)} count as missing.")
    return tail


def _summarises(table: Table, first: int) -> bool:
    """Whether one of the rows from `first` on holds the sum or the mean of a column above."""
    for cells in table.cells.values():
        values = read_numbers(cells, table.delimiter, None, table.sample).values
        above = values[:first][np.isfinite(values[:first])]
        with np.errstate(all="ignore"):
            if (
                len(above) > 1
                and np.isclose(values[first:, None], [above.sum(), above.mean()], rtol=5e-3, atol=0).any()
            ):
                return True
    return False


def _footer_rows(table: Table, tail: list[Line], head: Sequence[Line]) -> int:
    """How many of the last rows are totals, or notes set apart from the data."""
    first = len(tail)
    for index in range(len(tail) - 1, 0, -1):
        cells = filled(tail[index][1])
        if len(set(cells)) > 1 or is_datum(cells[0]):
            break
        if tail[index][0] > tail[index - 1][0] + 1 or cells[0].startswith(("#", "```")):
            first = index
    last = first
    labels = [fold(filled(cells)[0]).rstrip(":. ") for _, cells in tail]
    while first > 1 and _SUMMARY.fullmatch(labels[first - 1]):
        first -= 1
    totals = [label for label in labels[first:last] if re.search("total|sum|gesamt|mean|av", label)]
    above = {fold(cell) for line, cells in head if totals and line < tail[first][0] for cell in cells}
    if not totals or above & set(totals) or len(set(totals)) < len(totals):
        return len(tail) - last
    if not _summarises(table, table.size - len(tail) + first):
        line = tail[first][0]
        raise DataError(
            f"{table.source}, {table.line_word} {line}: "
            f"{quote(filled(tail[first][1])[0])} may be a summary of the rows "
            f"above. Set last_line: {line - 1} to leave it out, or last_line: {tail[-1][0]} to read it as data."
        )
    return len(tail) - first


def cut_table(
    table: Table, head: list[Line], header: int, rest: Iterator[Line], request: Request, last_line: int | None
) -> Table:
    line, names = head[header]
    positions = request.positions(names, f"{table.source}, {table.line_word} {line}")
    if header:
        table.notes.append(f"The header is {table.line_word} {line}; the text above it was skipped.")
    below = head[header + 1 :]
    # Units stand above numbers: a first row of levels such as "M" has levels below it too.
    if (
        len(below) > 1
        and is_units(below[0][1])
        and any(is_datum(b) for a, b in zip(below[0][1], below[1][1]) if a.strip())
    ):
        table.notes.append(f"{table.line_word.capitalize()} {below[0][0]} holds units and was skipped.")
        below = below[1:]
    table.sample = [cell.strip() for _, cells in below[:100] for cell in cells[:200]]
    body = chain(below, rest)
    tail = _collect(
        table, takewhile(lambda entry: entry[0] <= last_line, body) if last_line else body, positions, names
    )
    assert table.lines is not None
    if footer := (0 if last_line else _footer_rows(table, tail, below)):
        skipped = listing(f"{quote(filled(cells)[0])} ({table.line_word} {number})" for number, cells in tail[-footer:])
        table.notes.append(f"Left out as a summary or note below the data: {skipped}.")
        table.size -= footer
        table.lines = table.lines[: table.size]
        table.cells = {name: cells[: table.size] for name, cells in table.cells.items()}
    if not table.size:
        raise DataError(f"{table.source} has a header but no data rows.")
    if table.lines[-1] - table.lines[0] >= table.size:
        table.notes.append("Empty rows, and line breaks within cells, do not count towards the row numbers.")
    return table
