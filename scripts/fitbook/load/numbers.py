"""Read a column of text as numbers, in either decimal convention, without guessing."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Floats, Mask
from fitbook.load.cell_problems import AMBIGUOUS_NUMBER


def _pattern(mark: str, separator: str) -> str:
    groups = rf"[1-9]\d{{0,2}}(?:[{separator} '’]\d{{3}})+|[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}}"
    return rf"^[+-]?(?:(?:\d+|{groups})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")


def matches(cells: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _characters(cells: pa.Array) -> bytes:
    data = cells.buffers()[2]
    return data.to_pybytes() if data else b""


def _convert(cells: pa.Array, valid: Mask, mark: str, separator: str, characters: bytes) -> Floats:
    for grouping in (separator, " ", "'", "’"):
        if grouping.encode() in characters:
            cells = pc.replace_substring(cells, grouping, "")
    if mark != ".":
        cells = pc.replace_substring(cells, mark, ".")
    values = np.full(len(cells), np.nan)
    values[valid] = cells.filter(pa.array(valid)).cast(pa.float64()).to_numpy()
    return values


def _marks_shown(sample: Sequence[str]) -> set[str]:
    """The decimal marks that the file's other cells prove."""
    marks = set()
    for cell in sample:
        point, comma = bool(re.match(_POINT, cell)), bool(re.match(_COMMA, cell))
        if point != comma:
            marks.add("." if point else ",")
    return marks


def _settle(
    cells: pa.Array, doubtful: Mask, own: set[str], delimiter: str | None, sample: Sequence[str]
) -> dict[str, str]:
    """The decimal mark under which to read cells like 1.234, and cells like 1,234. Empty where nothing settles it."""
    if delimiter is None:
        # A workbook's true numbers arrive with a point, whatever its text cells use.
        both_marks = matches(cells, r"\..*,").any(), matches(cells, r",.*[.,]").any()
        comma = "," if "," in own or "," in _marks_shown(sample) else ""
        grouped = "" if "." in own else ","
        return {".": grouped if both_marks[0] else ".", ",": "." if both_marks[1] else comma}
    if own:
        return dict.fromkeys(".,", own.pop() if len(own) == 1 else "")
    others = _marks_shown(sample)
    mark = others.pop() if len(others) == 1 else ""
    if delimiter == "," or mark == ".":
        return {".": ".", ",": mark}
    # 950 beside 1.200 is how thousands look where semicolons part the cells.
    suspect = delimiter == ";" and matches(cells.filter(pa.array(~doubtful)), r"^-?\d{3}$").any()
    return {".": mark or ("" if suspect else "."), ",": mark}


def read_numbers(
    cells: pa.Array, delimiter: str | None, decimal: str | None, sample: Sequence[str]
) -> tuple[Floats, Mask, list[str]]:
    """Each cell's value or NaN, which cells are written like numbers, and the conventions found."""
    characters = _characters(cells)
    if not characters.isascii():
        cells = pc.replace_substring_regex(cells, "[²³¹⁰-₟]", "^")  # 10² must not become 102
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[−–‐‑]", "-")
        characters = _characters(cells)
    point = matches(cells, _POINT)
    values = _convert(cells, point, ".", ",", characters)
    numeric, conventions = point, []
    if b"," in characters or decimal == "," or delimiter not in (",", None):
        comma = matches(cells, _COMMA)
        by_comma = _convert(cells, comma, ",", ".", characters)
        numeric = point | comma
        doubtful = matches(cells, AMBIGUOUS_NUMBER)
        use_point, use_comma = point & ~doubtful, comma & ~point
        if decimal and delimiter:
            use_point, use_comma = point & (decimal == "."), comma & (decimal == ",")
        elif doubtful.any():
            own = {mark for mark, proof in ((".", point & ~comma), (",", use_comma)) if proof.any()}
            marks = _settle(cells, doubtful, own, delimiter, sample)
            marks[","] = decimal or marks[","]
            for written, mark in marks.items():
                these = doubtful & matches(cells, f"[{written}]")
                use_point |= these & (mark == ".")
                use_comma |= these & (mark == ",")
        values = np.where(use_point, values, np.where(use_comma, by_comma, np.nan))
        if (use_comma & matches(cells, ",")).any():
            conventions.append("with decimal commas")
        if (use_comma & matches(cells, r"\.")).any() or (use_point & matches(cells, ",")).any():
            conventions.append("with thousands separators")
    values[np.isinf(values)] = np.nan
    return values, numeric, conventions
