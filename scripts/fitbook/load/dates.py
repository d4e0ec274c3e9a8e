"""Read a column of text as dates or times, on the scales that R uses."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import DataError
from fitbook.load.cell_problems import NUMERIC_DATE
from fitbook.load.frame import Kind
from fitbook.words import quote

UNITS = {
    "date": "dates, in days since 1970-01-01",
    "datetime": "dates and times, in seconds since 1970-01-01 00:00 UTC",
    "time": "hours:minutes, in seconds since 0:00",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_DATES = {
    "ymd": r"(\d{4})[/.-](\d{1,2})[/.-](\d{1,2})",
    "??y": NUMERIC_DATE,
    "dmy": rf"(\d{{1,2}})\.?[ -]{_MONTH}[ -](\d{{4}}|\d\d)",
    "mdy": rf"{_MONTH} (\d{{1,2}}),? (\d{{4}})",
}
_TIME = r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?([ap]m)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?"
_PATTERNS = {order: re.compile(rf"{day}(?:(?:t|,? +){_TIME})?", re.ASCII) for order, day in _DATES.items()}
_PATTERNS["   "] = re.compile(f"()()(){_TIME}", re.ASCII)
_EPOCH = date(1970, 1, 1).toordinal()
_Parts = tuple[str, tuple[str, ...]]


def split_date(text: str) -> _Parts | None:
    lowered = text.lower().replace("\u202f", " ")
    for order, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(lowered):
            return order, found.groups("")
    return None


def _days(order: str, fields: Sequence[str], day_first: bool | None) -> float:
    if order == "??y":
        if day_first is None and int(fields[0]) != int(fields[1]):
            return np.nan
        order = "dmy" if day_first else "mdy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return (
            date(century + int(year), int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(day)).toordinal()
            - _EPOCH
        )
    except ValueError:
        return np.nan


def _seconds(hours: str, minutes: str, seconds: str, half: str, zone: str) -> float:
    hour = int(hours or 0) % 12 + 12 * (half == "pm") if half else int(hours or 0)
    offset = int(zone[:3]) * 60 + int(zone[0] + (zone[3:].lstrip(":") or "0")) if zone[:1] in ("+", "-") else 0
    return 60 * (60 * hour + int(minutes or 0) - offset) + float(seconds.replace(",", ".") or 0)


def read_dates(texts: Sequence[str], setting: str | None) -> tuple[Kind, Floats, bool | None]:
    """The column's kind, each text's value or NaN, and whether the day comes first if that is known."""
    split = [split_date(text) for text in texts]
    found = [parts for parts in split if parts]
    proofs = {int(f[0]) > 12 for order, f in found if order == "??y" and max(int(f[0]), int(f[1])) > 12}
    day_first = setting == "day_first" if setting else proofs.pop() if len(proofs) == 1 else None
    clock_only = 2 * sum(order == "   " for order, _ in found) > len(found)
    zoned = 2 * sum(bool(fields[7]) for _, fields in found) > len(found)
    days, seconds = np.full((2, len(texts)), np.nan)
    for index, parts in enumerate(split):
        if parts and (parts[0] == "   ") == clock_only and bool(parts[1][7]) == zoned:
            days[index] = 0 if clock_only else _days(parts[0], parts[1][:3], day_first)
            seconds[index] = _seconds(*parts[1][3:])
    if not clock_only and not (np.abs(seconds) > 0).any():
        return "date", days, day_first
    return "time" if clock_only else "datetime", 86400 * days + seconds, day_first


def read_date(text: str, kind: str) -> float:
    """One typed value, on the scale of a column of this kind."""
    own_kind, (value,), _ = read_dates([text], None)
    if np.isnan(value) or (own_kind == "time") != (kind == "time"):
        raise DataError(f"{quote(text)} is not a {kind}. Write it as {'14:30' if kind == 'time' else '2024-03-31'}.")
    return float(value * (86400 if own_kind == "date" else 1) / (86400 if kind == "date" else 1))
