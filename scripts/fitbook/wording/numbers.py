"""Numbers as a journal prints them."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from fitbook.results.estimates import Estimate

NONE = "–"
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


def by_error(value: Any, error: Any) -> str:
    """To the second significant digit of its standard error."""
    if not known(value) or not known(error) or not 1e-11 * abs(value) < error < math.inf:
        return significant(value, 4)
    decimals = 1 - _exponent(error)
    return fixed(value, max(decimals, 0) if error < 1e3 else decimals)


def short(value: float) -> str:
    """A limit or a setting, to four digits at most."""
    return plain(float(f"{value:.4g}"))


def _error(row: Estimate) -> float:
    return row.std_error if known(row.std_error) else (row.conf_high - row.conf_low) / 4


def estimate(row: Estimate) -> str:
    return by_error(row.estimate, _error(row))


def beside(value: float, row: Estimate) -> str:
    """A limit or the standard error of an estimate, to the same decimal place."""
    error = _error(row)
    # The lower limit of a dose or ratio can be far smaller than the standard error, and must not round to zero.
    return significant(value, 2) if row.conf_low > 0 and abs(value) < error else by_error(value, error)


def span(low: float, high: float, row: Estimate) -> str:
    return f"{beside(low, row)} to {beside(high, row)}" if known(low) and known(high) else NONE


def interval(row: Estimate) -> str:
    return span(row.conf_low, row.conf_high, row)


def with_interval(row: Estimate, level: float, unit: str = "") -> str:
    limits = interval(row)
    return estimate(row) + unit + ("" if limits == NONE else f" ({percent(level)} CI {limits})")


def p_value(value: Any) -> str:
    return NONE if not known(value) else "< 0.001" if value < 0.001 else "> 0.999" if value > 0.999 else f"{value:.3f}"


def p_clause(value: Any) -> str:
    text = p_value(value)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def share(value: Any) -> str:
    """R² and its like, with enough digits to tell it from 1."""
    return fixed(value, min(max(3, 1 - _exponent(1 - value)), 6) if known(value) and 0.99 < value < 1 else 3)


def statistic(value: Any) -> str:
    return significant(value) if known(value) and abs(value) >= 1e3 else fixed(value, 2)


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def moment(value: float, kind: str) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=value * (86400 if kind == "date" else 1))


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
