"""Tests that need no data, only a summary."""

from scipy import special


def r_squared_p_value(r_squared: float, n: int, predictors: int = 1) -> float:
    return float(special.betaincc(predictors / 2, (n - predictors - 1) / 2, r_squared))
