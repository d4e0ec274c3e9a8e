"""The times of a time course, in seconds."""

import re
from collections.abc import Sequence

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import DataError
from fitbook.load.cells import as_cells
from fitbook.load.dates import read_dates, split_date
from fitbook.load.numbers import read_numbers
from fitbook.load.plates.cells import is_reading

SECONDS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_SPELLINGS = {
    "milliseconds": ("ms", "msec"),
    "seconds": ("s", "sec", "secs", "second"),
    "minutes": ("m", "min", "mins", "minute"),
    "hours": ("h", "hr", "hrs", "hour"),
    "days": ("d", "day"),
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in (unit, *spellings)}
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_AMOUNT = re.compile(rf"(\d+(?:[.,]\d+)?) ?({_UNIT})(?![a-zA-Z]) ?")
_DURATION = re.compile(rf"(?:{_AMOUNT.pattern})+")  # 600s, 1 h 15 min
_TWO_FIELDS = re.compile(r"\d+:[0-5]\d")
_CAPTION = re.compile(
    r"(?:(?:avg\.?|average|elapsed|kinetic|meas\.?|measurement|read|relative|run)[ _]?)?"
    r"(?:time|zeit|temps|tiempo|duration|elapsed|t(?= ?[\[(]))(?:[ _]?(?:stamp|point))?"
    rf"(?:[ _.,/]*(?:in )?[\[(]?(?:(?P<unit>{_UNIT})|(?P<clock>[hms]+(?::[hms]+)+))\.?[\])]?)?:?"
    r"|(?P<alone>seconds?|minutes?|hours?|days?)",
    re.IGNORECASE,
)


def is_time_caption(text: str) -> bool:
    return _CAPTION.fullmatch(text) is not None


def shows_time(text: str) -> bool:
    """Whether the cell is a time even with no caption: 0:04:22, or 15 min."""
    return _DURATION.fullmatch(text) is not None or (":" in text and split_date(text) is not None)


def may_be_time(text: str) -> bool:
    return is_reading(text) or shows_time(text)


def stated_unit(caption: str) -> str | None:
    found = _CAPTION.fullmatch(caption)
    spelling = found and (found["unit"] or found["alone"])
    return _UNITS[spelling.lower()] if spelling else None


def _duration(text: str) -> float:
    return sum(float(amount.replace(",", ".")) * SECONDS[_UNITS[unit]] for amount, unit in _AMOUNT.findall(text))


def _minutes_first(stamps: Sequence[str], caption: str, times: str | None, where: str) -> bool:
    """Whether 1:30 is 90 seconds."""
    if times or not any(map(_TWO_FIELDS.fullmatch, stamps)):
        return times == "minutes_seconds"
    found = _CAPTION.fullmatch(caption)
    if found and found["clock"]:
        return found["clock"].lower().endswith("s")
    if any(stamp.count(":") == 2 for stamp in stamps):
        return True  # 59:30 is followed by 1:00:00
    if stated_unit(caption) in ("hours", "minutes"):
        return stated_unit(caption) == "minutes"
    raise DataError(
        f"{where}: its times have two fields, and nothing shows which. "
        "Set times: hours_minutes or times: minutes_seconds."
    )


def _clocks(stamps: Sequence[str], minutes_first: bool, dates: str | None) -> Floats:
    if minutes_first:
        stamps = [f"0:{stamp:0>5}" if re.fullmatch(r"[0-5]?\d:\d\d", stamp) else stamp for stamp in stamps]
    found = read_dates(stamps, dates == "day_first" if dates else None, minutes_first or None)
    if found.kind == "time":
        return found.values
    if found.kind == "date":
        return np.full(len(stamps), np.nan)
    return found.values - np.fmin.reduce(found.values)


class TimeReader:
    """Reads times under a dataset's settings."""

    def __init__(self, unit: str | None, times: str | None, dates: str | None, decimal: str | None) -> None:
        self.unit = unit
        self.times = times
        self.dates = dates
        self.decimal = decimal

    def seconds(self, stamps: Sequence[str], caption: str, delimiter: str | None, where: str) -> Floats:
        """NaN for a stamp that is no time. Dates with times count from the earliest."""
        if any(map(_DURATION.fullmatch, stamps)):
            return np.array([_duration(stamp) if _DURATION.fullmatch(stamp) else np.nan for stamp in stamps])
        if any(":" in stamp for stamp in stamps):
            return _clocks(stamps, _minutes_first(stamps, caption, self.times, where), self.dates)
        unit = stated_unit(caption) or self.unit
        if unit is None:
            raise DataError(f"{where}: its times have no unit. Set time_unit: seconds, minutes, hours or days.")
        numbers = read_numbers(as_cells(stamps), delimiter, self.decimal)
        return np.round(numbers.values * SECONDS[unit], 6)
