"""Tail areas of the studentized range and of Dunnett's maximum, for many statistics at once.

scipy integrates each value afresh, at 5 to 80 ms apiece, and 30 levels make 435 contrasts.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from fitbook.arrays import Floats

Tail = Callable[[Floats], Floats]  # of the largest of several |z|, with the variance known
_BOUNDS = np.concatenate([np.arange(0, 8, 0.02), np.arange(8, 37.1, 0.5)])
_Z = np.arange(-36, 36, 0.04)
_DENSITY = np.exp(-(_Z**2) / 2) / np.sqrt(2 * np.pi) * 0.04


def _tabulated(areas: Floats) -> Tail:
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(_BOUNDS, np.log(np.maximum(areas, 1e-305)))
    return lambda bound: np.where(bound < _BOUNDS[-1], np.exp(spline(np.minimum(bound, _BOUNDS[-1]))), 0)


@lru_cache(maxsize=128)
def range_tail(means: int) -> Tail:
    below = special.ndtr(_Z)
    far_below = np.minimum(special.ndtr(_Z - np.sqrt(2) * _BOUNDS[:, None]) / below, 1 - 1e-16)
    return _tabulated(means * (below ** (means - 1) * -np.expm1((means - 1) * np.log1p(-far_below))) @ _DENSITY)


def dunnett_tail(correlation: Floats) -> Tail:
    """Exact where each correlation is a product of two loadings, as in a one-way design; else Hsu's approximation."""
    off_diagonal = np.clip(correlation, 1e-6, 1) * ~np.eye(len(correlation), dtype=bool)
    loadings = np.sqrt(off_diagonal.sum(axis=1) / (len(correlation) - 1))
    for _ in range(200):
        loadings = (loadings + off_diagonal @ loadings / (loadings @ loadings - loadings**2)) / 2
    log_inside = np.zeros((len(_BOUNDS), len(_Z)))
    for loading, repeats in zip(*np.unique(np.minimum(loadings, 0.999).round(10), return_counts=True)):
        sides = (special.ndtr((sign * loading * _Z - _BOUNDS[:, None]) / np.sqrt(1 - loading**2)) for sign in (1, -1))
        log_inside += repeats * np.log1p(-np.minimum(sum(sides), 1 - 1e-16))
    return _tabulated(-np.expm1(log_inside) @ _DENSITY)


def adjusted_p(tail: Tail, statistics: Floats, df: Floats | float) -> Floats:
    """Average the tail over the distribution of the estimated standard deviation."""
    t = np.abs(statistics)[:, None]
    if np.isinf(df).all():
        return np.where(np.isnan(statistics), np.nan, np.minimum(tail(t[:, 0]), 1))
    nu = np.broadcast_to(df, len(t))[:, None]
    low, high = -np.maximum(7 / np.sqrt(nu), 25 / nu), 9 / np.sqrt(2 * nu)
    log_s = np.log(nu / (nu + t**2)) / 2 + low + (high - low) * np.linspace(0, 1, 401)
    log_density = np.log(2) + nu / 2 * np.log(nu / 2) - special.gammaln(nu / 2) + nu * (log_s - np.exp(2 * log_s) / 2)
    return np.minimum((np.exp(log_density) * tail(t * np.exp(log_s)) * (high - low) / 400).sum(axis=1), 1)


def critical_value(tail: Tail, level: float, df: Floats | float, comparisons: int) -> Floats:
    """By the secant method on the log of the p-value, from the unadjusted and the Bonferroni value."""
    distinct, back = np.unique(np.nan_to_num(np.atleast_1d(df), nan=1, posinf=np.inf), return_inverse=True)
    before, current = (-special.stdtrit(distinct, (1 - level) / 2 / k) for k in (1, comparisons))
    miss_before = np.log(adjusted_p(tail, before, distinct) / (1 - level))
    for _ in range(7):
        miss = np.log(adjusted_p(tail, current, distinct) / (1 - level))
        share = np.divide(miss, miss - miss_before, out=np.zeros(len(miss)), where=np.abs(miss) > 1e-12)
        before, miss_before, current = current, miss, current * (before / current) ** share
    return current[back]
