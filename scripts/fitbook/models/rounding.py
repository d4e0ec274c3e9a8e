"""An equation's numbers, with just enough digits to reproduce the fit."""

import math

from fitbook.expressions.nodes import Number

_FEWEST_DIGITS = 3
_ALL_DIGITS = 15


def rounded(value: float, resolution: float = 0) -> Number:
    """`resolution` is the largest change that makes no difference. With none, every digit is kept."""
    if abs(value) < 1e-8 * resolution < math.inf:
        return Number(0, "0")  # rounding error
    digits = _ALL_DIGITS
    if value and resolution > 0 and math.isfinite(resolution):
        needed = math.floor(math.log10(abs(value))) - math.floor(math.log10(resolution)) + 1
        digits = min(max(needed, _FEWEST_DIGITS), _ALL_DIGITS)
    return Number(value, f"{float(f'{value:.{digits}g}'):.15g}")
