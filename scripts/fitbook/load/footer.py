"""Totals and notes below the data."""

import re
from collections.abc import Sequence

import numpy as np

from fitbook.errors import DataError
from fitbook.load.cell_problems import NEVER_CALCULATED
from fitbook.load.header import FileLine, filled, is_datum
from fitbook.load.numbers import read_numbers
from fitbook.load.summary_labels import is_bare_summary
from fitbook.load.table import Table
from fitbook.words import fold, quote


def note_rows(tail: Sequence[FileLine]) -> int:
    """How many of these last rows are notes, set apart from the data by an empty line or a comment sign."""
    first = len(tail)
    for index in range(len(tail) - 1, 0, -1):
        line, cells = tail[index]
        line_above, _ = tail[index - 1]
        text, *others = set(filled(cells))
        if others or is_datum(text) or text == NEVER_CALCULATED:
            break
        if line > line_above + 1 or text.startswith(("#", "```")):
            first = index
    return len(tail) - first


def summary_rows(tail: Sequence[FileLine]) -> int:
    """How many of these last rows begin with the name of a statistic."""
    first = len(tail)
    while first > 1 and is_bare_summary(filled(tail[first - 1][1])[0]):
        first -= 1
    return len(tail) - first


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


def are_totals(table: Table, rows: Sequence[FileLine], first: int, head: Sequence[FileLine]) -> bool:
    """Whether `rows`, which start at the table's row `first`, are its totals and not rows of a level called Total."""
    labels = [fold(filled(cells)[0]).rstrip(":. ") for _, cells in rows]
    totals = [label for label in labels if re.search("total|sum|gesamt|mean|av|mittel", label)]
    if not totals or len(set(totals)) < len(totals):
        return False
    first_line, first_cells = rows[0]
    if any(fold(cell) in totals for line, cells in head if line < first_line for cell in cells):
        return False
    if not _summarises(table, first):
        last_line, _ = rows[-1]
        raise DataError(
            f"{table.place(first_line)} may be a summary of the rows above. "
            f"Set last_line: {first_line - 1} to leave it out, or last_line: {last_line} to read it as data.",
            f"It is labelled {quote(filled(first_cells)[0])}.",
        )
    return True
