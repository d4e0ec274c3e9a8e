"""Shapiro and Wilk's test of normality for a stack of samples, by Royston's (1992, 1995) approximations, as in R.

scipy's takes one sample at a time, and importing it takes longer than a small run.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from fitbook.arrays import Floats

# Polynomials, from the constant up. In 1 / sqrt(n): the corrections of the two outermost coefficients.
_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
_ONE_CORRECTION_UP_TO = 5  # values
_SMALL = 11
# For small samples, in n: a shift, and the mean and the log SD of -log(shift - log(1 - W)).
_SHIFT = (-2.273, 0.459)
_SMALL_MEAN = (0.544, -0.39978, 0.025054, -6.714e-4)
_SMALL_LOG_SD = (1.3822, -0.77857, 0.062767, -0.0020322)
# For larger ones, in log(n): the mean and the log SD of log(1 - W).
_MEAN = (-1.5861, -0.31082, -0.083751, 0.0038915)
_LOG_SD = (-0.4803, -0.082676, 0.0030302)


def _coefficients(size: int) -> Floats:
    """Of the larger half of the order statistics, largest first. The smaller half have their negatives."""
    if size == 3:
        return np.sqrt([0.5])
    scores = -special.ndtri((np.arange(size // 2) + 0.625) / (size + 0.25))
    corrections = [polyval(size**-0.5, each) for each in _CORRECTIONS[: 1 + (size > _ONE_CORRECTION_UP_TO)]]
    outer = scores[: len(corrections)] / np.sqrt(2 * scores @ scores) + corrections
    inner = scores[len(outer) :]
    return np.concatenate([outer, inner * np.sqrt((0.5 - outer @ outer) / (inner @ inner))])


def _p_values(shortfall: Floats, size: int) -> Floats:
    """`shortfall` is 1 - W."""
    if size == 3:
        return np.maximum(6 / np.pi * np.arcsin(np.sqrt(1 - shortfall)) - 2, 0)
    if size <= _SMALL:
        normal = -np.log(np.maximum(polyval(size, _SHIFT) - np.log(shortfall), 0))
        return special.ndtr((polyval(size, _SMALL_MEAN) - normal) / np.exp(polyval(size, _SMALL_LOG_SD)))
    return special.ndtr((polyval(np.log(size), _MEAN) - np.log(shortfall)) / np.exp(polyval(np.log(size), _LOG_SD)))


def shapiro_wilk(ordered: Floats) -> tuple[Floats, Floats]:
    """W and its p-value, for each row of at least three values in rising order."""
    size = ordered.shape[1]
    coefficients = _coefficients(size)
    half = len(coefficients)
    slope = np.vecdot(ordered[:, ::-1][:, :half] - ordered[:, :half], coefficients)
    shortfall = np.maximum(1 - slope**2 / (size * ordered.var(axis=1)), 0)
    return 1 - shortfall, _p_values(shortfall, size)
