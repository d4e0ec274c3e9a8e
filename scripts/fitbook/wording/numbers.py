"""Numbers as a journal prints them."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from fitbook.load.dates import SECONDS_IN_A_DAY
from fitbook.results.estimates import Estimate
from fitbook.results.measures import ALPHA

NONE = "–"
_ROUNDING = 1e-10
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def known(value: Any) -> bool:
    return value is not None and value == value


def superscript(power: int) -> str:
    return str(power).translate(_SUPERSCRIPTS)


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def fixed(value: Any, decimals: int) -> str:
    """Rounded at this decimal place, and with a power of ten if it is very large or very small."""
    if not known(value):
        return NONE
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    rounded = round(float(value), decimals) + 0.0
    if not rounded:
        return f"{0:.{decimals if 0 < decimals <= 6 else 0}f}"
    exponent = _exponent(rounded)
    if exponent < -4 or (exponent > 6 and decimals < 0) or exponent > 15:
        return f"{rounded / 10.0**exponent:.{min(exponent + decimals, 14)}f} × 10{superscript(exponent)}".replace(
            "-", "−"
        )
    return f"{rounded:{',' if exponent > 3 else ''}.{max(decimals, 0)}f}".replace("-", "−")


def significant(value: Any, digits: int = 3) -> str:
    """Whole numbers below a million keep all their digits."""
    if not known(value) or not value or math.isinf(value):
        return fixed(value, 0)
    decimals = digits - 1 - _exponent(float(f"{value:.{digits - 1}e}"))
    return fixed(value, max(decimals, 0) if abs(value) < 1e6 else decimals)


def plain(value: Any) -> str:
    """A value that someone typed, without added zeros."""
    if not known(value) or not value or math.isinf(value):
        return fixed(value, 0)
    mantissa = f"{value:.14e}".split("e")[0].rstrip("0")
    return fixed(value, len(mantissa.split(".")[1]) - _exponent(float(f"{value:.14e}")))


def readable(value: Any, decimals: int) -> str:
    """At this decimal place, or further on if that would leave fewer than two digits."""
    if not known(value) or not value or math.isinf(value):
        return fixed(value, decimals)
    return fixed(value, max(decimals, 1 - _exponent(float(f"{value:.1e}"))))


def by_error(value: Any, error: Any) -> str:
    """To the second significant digit of its standard error, and to two digits of its own at least."""
    if not known(value) or not known(error) or not 1e-11 * abs(value) < error < math.inf:
        return significant(value, 4)
    decimals = 1 - _exponent(error)
    return readable(value, max(decimals, 0) if error < 1e3 else decimals)


def short(value: float, digits: int = 4) -> str:
    """A limit or a setting, without added zeros."""
    return plain(float(f"{value:.{max(digits, _exponent(value) + 1) if 0 < abs(value) < 1e7 else digits}g}"))


def df(value: float) -> str:
    return short(value, 3)


def _error(row: Estimate) -> float:
    """Of a lopsided interval, the near side sets the digits, up to four or five."""
    if known(row.std_error):
        return row.std_error
    sides = (row.estimate - row.conf_low) / 2, (row.conf_high - row.estimate) / 2
    return max(min(sides), min(max(sides), abs(row.estimate) / 1000))


def estimate(row: Estimate) -> str:
    # What rounding leaves of a true zero lies in the middle of its interval. A dose with a huge error does not.
    is_noise = abs(row.estimate) < _ROUNDING * min(-row.conf_low, row.conf_high)
    is_noise &= not row.flag or abs(row.estimate) < _ROUNDING  # far outside the data, any interval is huge
    return by_error(0 if is_noise else row.estimate, _error(row))


def standard_error(row: Estimate) -> str:
    return by_error(row.std_error, _error(row))


def limit(value: float, row: Estimate) -> str:
    """To the estimate's decimal place or, far from the estimate, to four digits of the distance."""
    return by_error(value, max(_error(row), abs(value - row.estimate) / 100))


def span(low: float, high: float, row: Estimate) -> str:
    return f"{limit(low, row)} to {limit(high, row)}" if known(low) and known(high) else NONE


def interval(row: Estimate) -> str:
    return span(row.conf_low, row.conf_high, row)


def p_value(value: Any) -> str:
    if not known(value) or not 0.001 <= value <= 0.999:
        return NONE if not known(value) else "< 0.001" if value < 0.001 else "> 0.999"
    # Rounding must not carry it to the other side of the level.
    decimals = next((places for places in range(3, 8) if (round(value, places) < ALPHA) == (value < ALPHA)), 8)
    return readable(value, decimals)


def p_clause(value: Any) -> str:
    text = p_value(value)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def _without_noise(value: Any) -> Any:
    """Of a number that has no unit."""
    return 0 if known(value) and abs(value) < _ROUNDING else value


def share(value: Any) -> str:
    """R² and its like, with enough digits to tell it from 1."""
    return readable(
        _without_noise(value), min(max(3, 1 - _exponent(1 - value)), 6) if known(value) and 0.99 < value < 1 else 3
    )


def statistic(value: Any) -> str:
    return significant(value) if known(value) and abs(value) >= 1e3 else readable(_without_noise(value), 2)


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def moment(value: float, kind: str) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=value * (SECONDS_IN_A_DAY if kind == "date" else 1))


def aligned(cells: list[str]) -> list[str]:
    """Pad right-aligned numbers with digit-wide spaces, so that their decimal points line up."""
    if any(" " in cell.removeprefix("< ").removeprefix("> ") for cell in cells):
        return cells
    tails = [len(cell) - cell.rindex(".") if "." in cell else 0 for cell in cells]
    longest = max(tails, default=0)
    return [
        cell
        if cell == NONE
        else cell + ("\u2007" * (longest - tail) if tail or not longest else "\u2008" + "\u2007" * (longest - 1))
        for cell, tail in zip(cells, tails)
    ]
