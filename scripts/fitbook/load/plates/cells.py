"""What a single cell or caption looks like. Only the shape is judged here; `load.numbers` reads the values."""

import re
from collections import Counter
from collections.abc import Iterable

from fitbook.load.cell_problems import NO_VALUE

_NUMBER = r"[+\-−]?[.,]?\d[\d.,'’ \u00a0\u202f]*(?:e[+\-−]?\d+)? ?%?"
# These words stand where a reading would. What they mean is still for `above` and `below` to say.
_OVERFLOW = r"ovrflw|over|overflow|#sat|saturated"
_OUT_OF_RANGE = rf"{_OVERFLOW}|under|#low|invalid|range\?"
_READING = re.compile(rf"[*(<>≤≥]?=? ?{_NUMBER}[*)]?|{_OUT_OF_RANGE}", re.IGNORECASE)
_NO_READING = re.compile(r"[-–—?]+")
MASKED = re.compile(rf"\*({_NUMBER})\*", re.IGNORECASE)  # a reading that the operator struck out

_UNIT = r"\s*(?:[\[(].*|°.*)?:?"
WELL_CAPTION = re.compile(r"wells?(?:[ _.]?(?:pos\w*|id|name|location|address))?:?|pos(?:ition)?\.?|location", re.I)
ROW_CAPTION = re.compile(r"(?:(?:well|plate)[ _.]?)?row", re.IGNORECASE)
COLUMN_CAPTION = re.compile(r"(?:(?:well|plate)[ _.]?)?col(?:umn)?\.?", re.IGNORECASE)
PLATE_CAPTION = re.compile(r"(?:well)?plate(?:[ _]?(?:id|name|no\.?|number|#|barcode))?|barcode", re.IGNORECASE)
CYCLE_CAPTION = re.compile(r"(?:cycle|repeat|read|reading|(?:plate|well)repeat)(?: ?(?:nr|no|number|#)\.?)?", re.I)
CHANNEL_CAPTION = re.compile(
    rf"(?:target|detector|reporter|fluor|dye|channel|label|filter|analyte|assay|wavelength|wavel\.)(?: name)?{_UNIT}",
    re.IGNORECASE,
)
TEMPERATURE_CAPTION = re.compile(rf"(?:temp\.?|temperature?){_UNIT}|t[°∞¡º].*", re.IGNORECASE)
IDENTIFIER_CAPTION = re.compile(r"#|id|no\.?|index|group|sample(?:[ _]?(?:id|name|no\.?|#))?", re.IGNORECASE)


def is_reading(cell: str) -> bool:
    return _READING.fullmatch(cell) is not None


def is_overflow(cell: str) -> bool:
    return re.fullmatch(_OVERFLOW, cell, re.IGNORECASE) is not None


def is_placeholder(cell: str) -> bool:
    """Whether the cell is a dash, question marks or the like, which instruments print for a well they skipped."""
    return cell in NO_VALUE or _NO_READING.fullmatch(cell) is not None


def count_readings(cells: Iterable[str]) -> int:
    return sum(map(is_reading, cells))


def are_readings(cells: Iterable[str]) -> bool:
    """Whether these are numbers with some words among them, and not names with some numbers."""
    counts = Counter(cells)
    numbers = []
    words = []
    for cell, times in counts.items():
        if is_reading(cell):
            numbers.append(times)
        elif not is_placeholder(cell):
            words.append(times)
    if not numbers:
        return False
    # One word, such as Undetermined, can fill most of a plate.
    return sum(numbers) >= sum(words) or (len(words) <= 2 < len(numbers))
