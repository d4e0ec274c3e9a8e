"""Read a column of text as numbers, in either decimal convention, without guessing.

Most cells can be read in one way only: 0.5, 0,5 or 1,234,567. An ambiguous one, such as 1,234, takes its decimal mark
from the rest of its column or file, and stays unread if they show none.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Floats, Mask
from fitbook.load.cell_problems import AMBIGUOUS_NUMBER
from fitbook.load.cells import as_cells, characters_of, matches

_THOUSANDS_SEPARATOR = {".": ",", ",": "."}  # by decimal mark


class Numbers(NamedTuple):
    values: Floats  # NaN where a cell was not read
    numeric: Mask  # written like a number, even if an ambiguous one
    percent: Mask  # a number with a percent sign; its value is the fraction
    conventions: list[str]  # for the report


class _Marks(NamedTuple):
    """The decimal mark under which each form of ambiguous cell is read. None leaves it unread."""

    with_point: str | None  # 1.234
    with_comma: str | None  # 1,234


def _pattern(mark: str) -> str:
    """Matches a number that has this decimal mark, or none."""
    separator = _THOUSANDS_SEPARATOR[mark]
    fraction = rf"(?:[{mark}]\d*)?"
    plain = rf"(?:\d+{fraction}|[{mark}]\d+)"
    thousands = rf"[1-9]\d{{0,2}}(?:[{separator} '’]\d{{3}})+"  # 1,234,567
    lakhs = rf"[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}}"  # 12,34,567
    scientific = rf"{plain}[eE][+-]?\d+"
    return rf"^[+-]?(?:{scientific}|(?:{plain}|(?:{thousands}|{lakhs}){fraction})(?: ?%)?)$"


_NUMBER = {mark: _pattern(mark) for mark in ".,"}


def _plain_characters(cells: pa.Array) -> pa.Array:
    """Wide digits, narrow spaces and typographic minus signs as ASCII."""
    cells = pc.replace_substring_regex(cells, "[²³¹⁰-₟]", "^")  # 10² must not become 102
    cells = pc.utf8_normalize(cells, "NFKC")
    return pc.replace_substring_regex(cells, "[−–‐‑]", "-")


def _values(cells: pa.Array, valid: Mask, mark: str, characters: bytes) -> Floats:
    """The valid cells' values under this decimal mark."""
    for separator in (_THOUSANDS_SEPARATOR[mark], " ", "'", "’"):
        if separator.encode() in characters:
            cells = pc.replace_substring(cells, separator, "")
    if mark != ".":
        cells = pc.replace_substring(cells, mark, ".")
    if b"%" in characters:
        # 99.1e-2 is exactly the 0.991 of a filter, which 99.1 / 100 is not.
        cells = pc.replace_substring(cells, "%", "e-2")
    values = np.full(len(cells), np.nan)
    values[valid] = cells.filter(pa.array(valid)).cast(pa.float64()).to_numpy()
    return values


def _marks_shown(sample: Sequence[str]) -> set[str]:
    """The decimal marks that the file's other cells prove."""
    shown = set()
    for cell in sample:
        possible = [mark for mark, pattern in _NUMBER.items() if re.match(pattern, cell)]
        if len(possible) == 1:
            shown.update(possible)
    return shown


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _marks_in_workbook(cells: pa.Array, in_column: set[str], sample: Sequence[str]) -> _Marks:
    """A workbook's true numbers arrive with a point, whatever its text cells use."""
    with_point: str | None = "."
    if matches(cells, r"\..*,").any():  # 1.234,5
        with_point = None if "." in in_column else ","
    with_comma = None
    if matches(cells, r",.*[.,]").any():  # 1,234.5 or 1,234,567
        with_comma = "."
    elif "," in in_column or "," in _marks_shown(sample):
        with_comma = ","
    return _Marks(with_point, with_comma)


def _marks_in_text(cells: pa.Array, in_column: set[str], sample: Sequence[str], delimiter: str) -> _Marks:
    if in_column:
        return _Marks(_only(in_column), _only(in_column))
    in_file = _only(_marks_shown(sample))
    if delimiter == ",":
        return _Marks(".", in_file)
    if in_file:
        return _Marks(in_file, in_file)
    # 950 beside 1.200 is how thousands look where semicolons part the cells.
    if delimiter == ";" and matches(cells, r"^-?\d{3}$").any():
        return _Marks(None, None)
    return _Marks(".", None)


def _choose_marks(
    cells: pa.Array, valid: dict[str, Mask], delimiter: str | None, decimal: str | None, sample: Sequence[str]
) -> dict[str, Mask]:
    """For each decimal mark, the cells to read under it. `valid` has the cells that could be."""
    if decimal and delimiter:
        return {mark: valid[mark] & (mark == decimal) for mark in valid}
    ambiguous = matches(cells, AMBIGUOUS_NUMBER)
    chosen = {".": valid["."] & ~ambiguous, ",": valid[","] & ~valid["."]}
    if not ambiguous.any():
        return chosen
    in_column = {mark for mark, other in _THOUSANDS_SEPARATOR.items() if (valid[mark] & ~valid[other]).any()}
    if delimiter is None:
        marks = _marks_in_workbook(cells, in_column, sample)
    else:
        marks = _marks_in_text(cells, in_column, sample, delimiter)
    has_comma = matches(cells, ",")
    if marks.with_point:
        chosen[marks.with_point] |= ambiguous & ~has_comma
    if mark := decimal or marks.with_comma:
        chosen[mark] |= ambiguous & has_comma
    return chosen


def _conventions(cells: pa.Array, chosen: dict[str, Mask]) -> list[str]:
    has_comma = matches(cells, ",")
    conventions = []
    if (chosen[","] & has_comma).any():
        conventions.append("with decimal commas")
    if (chosen[","] & matches(cells, r"\.")).any() or (chosen["."] & has_comma).any():
        conventions.append("with thousands separators")
    return conventions


def read_numbers(
    cells: pa.Array, delimiter: str | None = None, decimal: str | None = None, sample: Sequence[str] = ()
) -> Numbers:
    """`delimiter` is None for a format that stores numbers as numbers. `sample` has cells of the other columns."""
    characters = characters_of(cells)
    if not characters.isascii():
        cells = _plain_characters(cells)
        characters = characters_of(cells)
    numeric = matches(cells, _NUMBER["."])
    values = _values(cells, numeric, ".", characters)
    conventions = []
    # Even with no comma in sight, the point of 1.200 may separate thousands, unless commas part the cells.
    if b"," in characters or decimal == "," or delimiter not in (",", None):
        valid = {".": numeric, ",": matches(cells, _NUMBER[","])}
        chosen = _choose_marks(cells, valid, delimiter, decimal, sample)
        values[~chosen["."]] = np.nan
        values = np.where(chosen[","], _values(cells, valid[","], ",", characters), values)
        numeric = valid["."] | valid[","]
        conventions = _conventions(cells, chosen)
    values[np.isinf(values)] = np.nan
    percent = numeric & matches(cells, "%$") if b"%" in characters else np.zeros(len(cells), bool)
    return Numbers(values, numeric, percent, conventions)


def read_typed(texts: Sequence[str]) -> Numbers:
    """Values from the config."""
    return read_numbers(as_cells(texts))
