"""One pass over the lines below a header. It keeps the wanted columns, and what shows where the data end."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Integers
from fitbook.load.chunks import Chunk
from fitbook.load.header import FileLine
from fitbook.load.summary_labels import labels_among

FIRST_ROWS = 50  # kept whole, to show what the data look like
NEARBY_ROWS = 9  # kept whole on each side of a gap, and at the end
_GAPS_PER_END = 50  # of a chunk: some files have an empty line after every row


class Label(NamedTuple):
    """A cell such as "Total", in any column."""

    row: int
    column: int
    text: str


@dataclass
class Body:
    """Rows are the lines that hold anything, and count from 0."""

    lines: Integers = field(default_factory=lambda: np.zeros(0, np.int32))
    filled_counts: Integers = field(default_factory=lambda: np.zeros(0, np.int32))
    columns: dict[int, pa.Array] = field(default_factory=dict)  # by position
    whole_rows: dict[int, FileLine] = field(default_factory=dict)
    gaps: list[int] = field(default_factory=list)  # rows that follow an empty line
    labels: list[Label] = field(default_factory=list)
    short_lines: list[int] = field(default_factory=list)  # they end before a needed column
    first_long_row: int | None = None  # it has more cells than the header

    def between(self, start: int, stop: int) -> list[FileLine]:
        return [self.whole_rows[row] for row in range(start, stop) if row in self.whole_rows]


def _rows_to_keep(gaps: Integers, size: int) -> set[int]:
    rows = set(range(min(FIRST_ROWS, size)))
    for row in [*gaps.tolist(), size]:
        rows.update(range(max(row - NEARBY_ROWS, 0), min(row + NEARBY_ROWS, size)))
    return rows


def read_body(chunks: Iterator[Chunk], header: list[str], needed: Collection[int], extra: Collection[int]) -> Body:
    """`needed` and `extra` are the positions of the columns to keep."""
    body = Body()
    parts: dict[int, list[pa.Array]] = {position: [] for position in (*needed, *extra)}
    named_width = max((position + 1 for position, name in enumerate(header) if name.strip()), default=0)
    line_parts = [body.lines]
    count_parts = [body.filled_counts]
    rows_before = 0
    for chunk in chunks:
        records = chunk.records
        cells = pc.utf8_trim_whitespace(records.flatten())
        offsets = records.offsets.to_numpy()
        filled_before = np.concatenate([[0], np.cumsum(pc.binary_length(cells).to_numpy() > 0)])
        filled_counts = np.diff(filled_before[offsets])
        kept = np.flatnonzero(filled_counts)
        if not len(kept):
            continue
        starts = offsets[kept]
        ends = offsets[kept + 1]
        numbers = chunk.numbers[kept]

        for position, arrays in parts.items():
            index = starts + position
            column = cells.take(pa.array(index, mask=index >= ends))
            arrays.append(column.fill_null("") if column.null_count else column)
        body.short_lines += numbers[ends - starts <= max(needed, default=0)].tolist()

        gaps = np.flatnonzero(np.diff(numbers, prepend=line_parts[-1][-1:] if rows_before else numbers[:1]) > 1)
        gaps = np.union1d(gaps[:_GAPS_PER_END], gaps[-_GAPS_PER_END:])
        body.gaps += (rows_before + gaps).tolist()
        whole = _rows_to_keep(gaps, len(kept))

        # Notes to the right of a table are harmless. A row that is longer than the header may have shifted.
        past_names = filled_before[ends] > filled_before[np.minimum(starts + named_width, ends)]
        too_long = past_names & (ends - starts > len(header))
        if body.first_long_row is None and too_long.any():
            first = int(np.argmax(too_long))
            body.first_long_row = rows_before + first
            whole.add(first)
        whole_rows = np.array(sorted(whole))
        body.whole_rows.update(zip((rows_before + whole_rows).tolist(), chunk.lines(kept[whole_rows])))

        if len(found := labels_among(cells)):
            rows = np.searchsorted(ends, found, side="right")
            columns = found - starts[rows]
            body.labels += map(Label, (rows_before + rows).tolist(), columns.tolist(), cells.take(found).to_pylist())
        line_parts.append(numbers)
        count_parts.append(filled_counts[kept].astype(np.int32))
        rows_before += len(kept)
    body.lines = np.concatenate(line_parts)
    body.filled_counts = np.concatenate(count_parts)
    for position in list(parts):
        body.columns[position] = pa.chunked_array(parts.pop(position), pa.large_string()).combine_chunks()
    return body
