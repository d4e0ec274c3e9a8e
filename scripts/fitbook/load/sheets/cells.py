"""A sheet's cells as text."""

import datetime
from collections.abc import Mapping
from typing import Any

from python_calamine import CellError

# Under a clock's format, a cell of more days than this is a date whose day is not shown.
_LONGEST_ELAPSED = datetime.timedelta(days=3650)
_LAST_YEAR_OF_ELAPSED = 1914  # that many days after either of Excel's day zeros, in 1900 and 1904


def _duration_text(total_seconds: float, hour_digits: int) -> str:
    minutes, seconds = divmod(round(abs(total_seconds), 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{'-' if total_seconds < 0 else ''}{hours:0{hour_digits}}:{minutes:02}:{seconds:06.3f}"


def clock_text(total_seconds: float) -> str:
    """As a time of day is written, but with any sign and number of hours."""
    return _duration_text(total_seconds, hour_digits=2).removesuffix(".000")


def cell_text(value: Any) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float():
            return repr(value).removesuffix(".0")
        case CellError():
            return value.value
        case datetime.timedelta():
            return _duration_text(value.total_seconds(), hour_digits=1)
    return str(value)


def may_be_elapsed(value: Any) -> bool:
    """Whether this is what calamine could make of an elapsed time under a clock's format."""
    return isinstance(value, datetime.time) or (
        isinstance(value, datetime.date) and value.year <= _LAST_YEAR_OF_ELAPSED
    )


def restore_elapsed(rows: list[list[Any]], as_durations: list[list[Any]]) -> None:
    """Give back the sign and the days that a clock's format hid. `as_durations` is the sheet without such formats."""
    for row, durations in zip(rows, as_durations):
        for column, duration in enumerate(durations):
            if not isinstance(duration, datetime.timedelta) or not may_be_elapsed(row[column]):
                continue
            if duration.days != 0 and abs(duration) <= _LONGEST_ELAPSED:
                row[column] = clock_text(duration.total_seconds())


def restore_durations(rows: list[list[Any]], durations: Mapping[str, float]) -> None:
    for row in rows:
        row[:] = [clock_text(durations[cell]) if isinstance(cell, str) and cell in durations else cell for cell in row]
