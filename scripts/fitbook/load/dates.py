"""Read a column of text as dates or times, on the scales that R uses."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import DataError
from fitbook.words import quote

DateKind = Literal["date", "datetime", "time"]
SECONDS_IN_A_DAY = 86400
NUMPY_TYPES = {"date": "datetime64[D]", "datetime": "datetime64[s]"}  # which count as these kinds do
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_YEAR_OF_1900S = 69  # as in R and POSIX, 68 is 2068 and 69 is 1969
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR_FIRST = r"(?P<year>\d{4})[/.-](?P<month>\d{1,2})[/.-](?P<day>\d{1,2})"  # 2024-03-31
_EITHER_ORDER = r"(?P<day>\d{1,2})[/.-](?P<month>\d{1,2})[/.-](?P<year>\d{4}|\d\d)"  # 31/03/2024, 03/31/24
_DAY_AND_NAME = rf"(?P<day>\d{{1,2}})\.?[ -]{_MONTH_NAME}[ -](?P<year>\d{{4}}|\d\d)"  # 31 Mar 2024
_NAME_AND_DAY = rf"{_MONTH_NAME} (?P<day>\d{{1,2}}),? (?P<year>\d{{4}})"  # March 31, 2024
_CLOCK = (
    r"(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?P<fraction>[.,]\d+)?"
    r" ?(?P<am_pm>[ap]m)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?"
)
_DATES = {
    form: re.compile(rf"{form}(?:(?:t|,? +){_CLOCK})?", re.ASCII)
    for form in (_YEAR_FIRST, _EITHER_ORDER, _DAY_AND_NAME, _NAME_AND_DAY)
}
# 14:30, -1:30, 36:00:00, and with days as pandas and instruments write them: 1 days 12:00:00, 1.12:00:00
_TIME_ALONE = re.compile(rf"(?:(?P<days>-?\d{{1,5}}) days?,? )?(?P<sign>[+-])?{_CLOCK}", re.ASCII)
_DAYS_AND_POINT = re.compile(rf"(?P<sign>-)?(?P<days>\d{{1,5}})\.(?=\d\d:\d\d:){_CLOCK}", re.ASCII)
_PATTERNS = (*_DATES.values(), _TIME_ALONE, _DAYS_AND_POINT)

Parts = re.Match[str]  # a cell's fields, under the names in the patterns above


class Dates(NamedTuple):
    kind: DateKind
    values: Floats  # NaN where a cell was not read
    day_first: bool | None  # None: nothing shows the order
    minutes_first: bool  # 1:30 is 90 seconds

    @property
    def convention(self) -> str:
        """For the report."""
        if self.kind == "time":
            return f"as {'minutes:seconds' if self.minutes_first else 'hours:minutes'}, in seconds since 0:00"
        order = {None: "", True: ", day first", False: ", month first"}[self.day_first]
        if self.kind == "date":
            return f"as dates, in days since 1970-01-01{order}"
        return f"as dates and times, in seconds since 1970-01-01 00:00 UTC{order}"


def split_date(text: str) -> Parts | None:
    plain = text.lower().replace("\u202f", " ").replace("−", "-")
    for pattern in _PATTERNS:
        if parts := pattern.fullmatch(plain):
            return parts
    return None


def _is_time_alone(parts: Parts) -> bool:
    return parts.re is _TIME_ALONE or parts.re is _DAYS_AND_POINT


def _in_either_order(parts: Parts) -> bool:
    return parts.re is _DATES[_EITHER_ORDER]


def _could_be_minutes(parts: Parts) -> bool:
    """Whether the cell is two bare fields, such as 1:30."""
    return parts.re is _TIME_ALONE and not any(parts.group("seconds", "am_pm", "zone", "days"))


def _day_first(cells: Sequence[Parts]) -> bool | None:
    """The order that fields above 12 prove, if they agree."""
    proofs = set()
    for parts in filter(_in_either_order, cells):
        if int(parts["day"]) > 12:
            proofs.add(True)
        elif int(parts["month"]) > 12:
            proofs.add(False)
    return proofs.pop() if len(proofs) == 1 else None


def _minutes_first(cells: Sequence[Parts]) -> bool:
    """Only seconds have decimals, so a column of such as 1:30.5 needs no setting."""
    return {bool(parts["fraction"]) for parts in filter(_could_be_minutes, cells)} == {True}


def _days(parts: Parts, day_first: bool | None) -> float:
    """Since 1970-01-01."""
    year = int(parts["year"])
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"]) + 1
    day = int(parts["day"])
    if len(parts["year"]) == 2:
        year += 2000 if year < _FIRST_YEAR_OF_1900S else 1900
    if _in_either_order(parts) and day != month:
        if day_first is None:
            return np.nan
        if not day_first:
            day, month = month, day
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return np.nan


def _zone_offset(zone: str) -> int:
    """Seconds ahead of UTC."""
    if zone in ("z", "utc"):
        return 0
    digits = zone[1:].replace(":", "").ljust(4, "0")
    hours, minutes = divmod(int(digits), 100)
    offset = 3600 * hours + 60 * minutes
    return -offset if zone.startswith("-") else offset


def _clock_seconds(parts: Parts, minutes_first: bool = False) -> float:
    """Since 0:00 UTC."""
    hours, minutes, seconds, fraction, am_pm, zone = parts.group(
        "hours", "minutes", "seconds", "fraction", "am_pm", "zone"
    )
    if hours is None:
        return 0
    if minutes_first and _could_be_minutes(parts):
        hours, minutes, seconds = "0", hours, minutes
    if fraction:
        if seconds is None:
            return np.nan
        seconds += fraction.replace(",", ".")
    hour = int(hours)
    if am_pm:
        hour = hour % 12 + (12 if am_pm == "pm" else 0)
    offset = _zone_offset(zone) if zone else 0
    return 3600 * hour + 60 * int(minutes) - offset + float(seconds or 0)


def _elapsed_seconds(parts: Parts, minutes_first: bool) -> float:
    sign = -1 if parts["sign"] == "-" else 1
    days = SECONDS_IN_A_DAY * int(parts["days"] or 0)
    clock = _clock_seconds(parts, minutes_first)
    # In "-1 days +22:30:00" the days have a sign of their own.
    return days + sign * clock if parts.re is _TIME_ALONE else sign * (days + clock)


def read_dates(texts: Sequence[str], day_first: bool | None = None, minutes_first: bool | None = None) -> Dates:
    """A setting of None is inferred. A cell of another form than most, say with no zone among zones, is not read."""
    split = [split_date(text) for text in texts]
    cells = [parts for parts in split if parts]
    times_alone = 2 * sum(map(_is_time_alone, cells)) > len(cells)
    zoned = 2 * sum(bool(parts["zone"]) for parts in cells) > len(cells)
    if day_first is None:
        day_first = _day_first(cells)
    if minutes_first is None:
        minutes_first = times_alone and _minutes_first(cells)
    days = np.full(len(texts), np.nan)
    seconds = np.full(len(texts), np.nan)
    for index, parts in enumerate(split):
        if not parts or _is_time_alone(parts) != times_alone or bool(parts["zone"]) != zoned:
            continue
        if times_alone:
            seconds[index] = _elapsed_seconds(parts, minutes_first)
        else:
            days[index] = _days(parts, day_first)
            seconds[index] = _clock_seconds(parts)
    if times_alone:
        return Dates("time", seconds, day_first, minutes_first and any(map(_could_be_minutes, cells)))
    if (np.abs(seconds) > 0).any():
        return Dates("datetime", SECONDS_IN_A_DAY * days + seconds, day_first, False)
    return Dates("date", np.where(np.isnan(seconds), np.nan, days), day_first, False)


def read_date(text: str, kind: str, minutes_first: bool | None) -> float:
    """One typed value, on the scale of a column of this kind."""
    typed = read_dates([text], minutes_first=minutes_first)
    (value,) = typed.values
    if np.isnan(value) or (typed.kind == "time") != (kind == "time"):
        raise DataError(f"{quote(text)} is not a {kind}. Write it as {'14:30' if kind == 'time' else '2024-03-31'}.")
    seconds = value * SECONDS_IN_A_DAY if typed.kind == "date" else value
    return float(seconds / SECONDS_IN_A_DAY if kind == "date" else seconds)
