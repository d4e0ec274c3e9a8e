"""The words that mark a row as a summary of other rows."""

import re

import numpy as np
import pyarrow as pa

from fitbook.arrays import Integers
from fitbook.load.cells import characters_of, matches
from fitbook.words import fold

SUMS = ("total", "totals", "subtotal", "subtotals", "sum", "summe", "zwischensumme", "gesamt", "ergebnis")
MEANS = ("mean", "average", "avg", "mittelwert")
_WORDS = "|".join((*SUMS, *MEANS, "median"))
_STEMS = (b"total", b"sum", b"gesamt", b"ergebnis", *map(str.encode, MEANS), b"median")
_HAS_WORD = rf"(?i)(?:^|[^a-z])({_WORDS})(?:[^a-z]|$)"  # "Total", "Plate 1 total", "Mean of A"
_BARE = rf"(?i)^(grand total|{_WORDS}|sd|stdev|sem|min|max|count|n)[:. ]*$"


def summary_word(label: str) -> str | None:
    found = re.search(_HAS_WORD, label)
    return found[1].lower() if found else None


def is_bare_summary(label: str) -> bool:
    """Whether the cell is the name of a statistic and nothing more."""
    return re.match(_BARE, fold(label)) is not None


def labels_among(cells: pa.Array) -> Integers:
    """The positions of the cells that might label a summary."""
    letters = characters_of(cells).translate(None, b"0123456789.,-").lower()
    if not any(stem in letters for stem in _STEMS):
        return np.zeros(0, int)
    return np.flatnonzero(matches(cells, f"{_HAS_WORD}|{_BARE}"))
