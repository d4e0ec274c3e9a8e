"""How far a number may lie from the reference's."""

import math
from collections.abc import Mapping

_P_VALUES = ("p_value", "p_adjusted")
_UNDERFLOW = 1e-290  # below this, programs differ in whether a p-value is zero
_NEGLIGIBLE = 1e-280
_TAIL_FACTOR = 20  # an error in a statistic grows in its tail area
_ESTIMATES = ("estimate", "conf_low", "conf_high")
_STATISTICS = ("statistic", "std_residual", "student_residual", "cooks_d")
_OF_ORDER_ONE = ("correlation", "net", "percent", "cv")
_SMALL = 1e-3


def _scale(column: str, row: Mapping[str, str]) -> float:
    """A number near zero has no relative error to speak of, and is judged on the scale of its row."""
    if column in _ESTIMATES:
        return float(row.get("std_error") or 0)
    if column == "residual":
        return _SMALL * abs(float(row.get("fitted") or 0))
    if column in _STATISTICS:
        return _SMALL
    is_zero_sd = column == "sd" and float(row[column]) == 0
    return 1 if column in _OF_ORDER_ONE or is_zero_sd else 0


def _p_value_distance(expected: float, found: float, tolerance: float) -> float:
    if expected < _UNDERFLOW:
        return 0 if 0 <= found < _NEGLIGIBLE else math.inf
    if found <= 0:
        return math.inf
    allowed = _TAIL_FACTOR * tolerance * max(1, -math.log(expected))
    return abs(math.log(found) - math.log(expected)) / allowed


def share_used(column: str, row: Mapping[str, str], found: float) -> float:
    """The distance from the expected `row[column]`, as a share of what the row's tolerance allows. 1 still matches."""
    expected = float(row[column])
    tolerance = float(row["tolerance"])
    if found == expected:
        return 0
    if not math.isfinite(found):
        return math.inf
    if column in _P_VALUES:
        return _p_value_distance(expected, found, tolerance)
    allowed = tolerance * max(abs(expected), _scale(column, row))
    return abs(found - expected) / allowed if allowed else math.inf
