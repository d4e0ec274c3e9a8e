"""Numbers under an empty header, which is how Prism and many spreadsheets lay out replicates."""

from collections.abc import Collection, Sequence
from itertools import takewhile

import pyarrow as pa

from fitbook.arrays import Mask
from fitbook.load.cell_problems import NO_VALUE
from fitbook.load.cells import is_among
from fitbook.load.numbers import read_numbers

_COLUMNS_SEARCHED = 24


def unnamed_after(header: Sequence[str], position: int) -> list[int]:
    """The positions of the unnamed columns that directly follow this one."""
    following = range(position + 1, min(position + 1 + _COLUMNS_SEARCHED, len(header)))
    return list(takewhile(lambda other: not header[other].strip(), following))


def replicates_among(columns: dict[int, pa.Array], data_rows: Mask, missing: Collection[str]) -> list[int]:
    """Of a run of unnamed columns, the positions of those that hold readings and not notes."""
    found = []
    set_apart = False
    for position, cells in columns.items():
        cells = cells.filter(pa.array(data_rows))
        present = cells.filter(pa.array(~is_among(cells, [*NO_VALUE, *missing])))
        if not len(present):
            set_apart = True
            continue
        numbers = read_numbers(present).numeric.sum()
        # Past an empty column, a few numbers are a calculation on the side.
        if 2 * numbers <= len(cells if set_apart else present):
            break
        found.append(position)
    return found
