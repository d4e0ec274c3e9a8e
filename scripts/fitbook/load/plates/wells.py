"""Wells and plate sizes. A well is a number that sorts in reading order: A1, A2, ..., B1."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple


class PlateSize(NamedTuple):
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"{self.rows} × {self.columns}"

    def holds(self, well: int) -> bool:
        row, column = position(well)
        return row < self.rows and column < self.columns


SIZES = (
    PlateSize(2, 3),
    PlateSize(3, 4),
    PlateSize(4, 6),
    PlateSize(6, 8),
    PlateSize(8, 12),
    PlateSize(16, 24),
    PlateSize(32, 48),
)
LARGEST = SIZES[-1]
SIZE_BY_WIDTH = {size.columns: size for size in SIZES}
ROW_LETTERS = (*ascii_uppercase, "AA", "AB", "AC", "AD", "AE", "AF")
ROWS = {spelling: row for row, letter in enumerate(ROW_LETTERS) for spelling in (letter, letter.lower())}
COLUMNS = {
    spelling: column - 1
    for column in range(1, LARGEST.columns + 1)
    for spelling in (f"{column}", f"{column:02}", f"{column:03}", f"{column}.0")
}
NAMES = tuple(f"{letter}{column}" for letter in ROW_LETTERS for column in range(1, LARGEST.columns + 1))

_PLAIN = re.compile(r"(?:well[ _:]*)?([a-z]{1,2})[ :_-]?(\d{1,3}):?", re.IGNORECASE)
_IN_BRACKETS = re.compile(r".*\((?:\d+,)?([A-Z]{1,2})(\d{1,2})\)")  # Sample 7 (A01), and 1(1,A1)
_AFTER_Z = "abcdef"  # some readers of 1,536 wells go on with these in place of AA to AF


def well_at(row: int, column: int) -> int:
    return row * LARGEST.columns + column


def position(well: int) -> tuple[int, int]:
    """The row and the column, from 0."""
    return divmod(well, LARGEST.columns)


@lru_cache(maxsize=8192)
def parse_well(text: str) -> int | None:
    found = _PLAIN.fullmatch(text) or _IN_BRACKETS.fullmatch(text)
    if found and found[1] in ROWS and found[2] in COLUMNS:
        return well_at(ROWS[found[1]], COLUMNS[found[2]])
    return None


def row_numbers(letters: Sequence[str]) -> list[int]:
    """The rows that these letters name, all of which are in `ROWS`."""
    numbers = ROWS
    if "Z" in letters:
        numbers = ROWS | {letter: ROWS["AA"] + step for step, letter in enumerate(_AFTER_Z)}
    return [numbers[letter] for letter in letters]


def smallest_plate(wells: Collection[int]) -> PlateSize:
    rows, _ = position(max(wells, default=0))
    columns = max((well % LARGEST.columns for well in wells), default=0)
    return next(size for size in SIZES if size.holds(well_at(rows, columns)))
