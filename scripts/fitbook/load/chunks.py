"""Some thousands of a file's lines at a time, as Arrow holds them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitbook.arrays import Integers
from fitbook.load.header import FileLine
from fitbook.numerics.blocks import spans

_MOST_LINES = 20_000
_MOST_CELLS = 500_000


def chunk_lines(width: int) -> int:
    return min(_MOST_LINES, _MOST_CELLS // width + 1)


class Chunk(NamedTuple):
    numbers: Integers  # of the lines
    records: pa.ListArray  # each line's cells

    @classmethod
    def of(cls, lines: Sequence[FileLine]) -> "Chunk":
        numbers = np.array([number for number, _ in lines], np.int32)
        return cls(numbers, pa.array([cells for _, cells in lines], pa.list_(pa.large_string())))

    def lines(self, positions: Integers) -> list[FileLine]:
        return list(zip(self.numbers[positions].tolist(), self.records.take(positions).to_pylist()))

    def up_to(self, last_line: int | None) -> "Chunk":
        size = len(self.numbers) if last_line is None else np.searchsorted(self.numbers, last_line, side="right")
        return Chunk(self.numbers[:size], self.records[:size])


def in_chunks(lines: Sequence[FileLine], size: int) -> Iterator[Chunk]:
    return (Chunk.of(lines[some]) for some in spans(len(lines), size))
