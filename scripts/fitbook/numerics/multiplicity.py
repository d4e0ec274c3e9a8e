"""Tail areas of the studentized range and of Dunnett's maximum, for many statistics at once.

scipy integrates each value afresh, at 5 to 80 ms apiece, and 30 levels make 435 contrasts. Here the tail for a known
variance is tabulated once, and then averaged over the distribution of the estimated standard deviation. Each integrand
is smooth and vanishes at both ends, so a plain sum over an even grid is as good as any other rule.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from fitbook.arrays import Floats

Tail = Callable[[Floats], Floats]  # the chance that the largest of several |z| exceeds a bound, with the variance known

_BOUNDS = np.concatenate([np.arange(0, 8, 0.02), np.arange(8, 37.1, 0.5)])  # a normal tail underflows soon after 37
_LARGEST_Z = 36
_RANGE_STEP = 0.1  # in z: about a quarter of the SD of the largest of a hundred means
_FINEST_STEP = 0.04
_STEPS_IN_AN_SD = 5
_ABOVE_ZERO = 1e-305  # these two keep logarithms finite
_BELOW_ONE = 1 - 1e-16
_LEAST_CORRELATION = 1e-6  # product form needs positive correlations
_GREATEST_LOADING = 0.999  # nearer to 1, the integrand is too sharp for the grid
_LOADING_STEPS = 200
_LOADING_DIGITS = 10  # loadings that agree this far are integrated once
_SCALE_STEP = 0.07  # in log s: about half the SD of the logarithm of a hundred means' range
_SCALE_STEPS = (64, 400)  # the fewest and the most
_SECANT_STEPS = 7
_SECANT_TOLERANCE = 1e-12  # in log p
_NEARLY_THERE = 1e-7  # the step from a miss so small is the last


def _normal_nodes(step: float) -> tuple[Floats, Floats]:
    """An even grid of z that has no node at 0, and the weights that make a sum over it a mean over normal z."""
    positive = np.arange(step / 2, _LARGEST_Z, step)
    z = np.concatenate([-positive[::-1], positive])
    return z, np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * step


def _tabulated(areas: Floats) -> Tail:
    """Interpolates the logarithm of the areas at _BOUNDS, which keeps the digits of small p-values."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(_BOUNDS, np.log(np.maximum(areas, _ABOVE_ZERO)))
    return lambda bound: np.where(bound < _BOUNDS[-1], np.exp(spline(np.minimum(bound, _BOUNDS[-1]))), 0)


@lru_cache(maxsize=128)
def range_tail(means: int) -> Tail:
    """For all pairs of k means, whose largest |z| is their range over sqrt(2).

    With z the largest mean, P(range > w) = k * integral of phi(z) (Phi(z)^(k-1) - (Phi(z) - Phi(z - w))^(k-1)) dz.
    """
    z, weights = _normal_nodes(_RANGE_STEP)
    below = special.ndtr(z)
    far_below = np.minimum(special.ndtr(z - np.sqrt(2) * _BOUNDS[:, None]) / below, _BELOW_ONE)
    any_far_below = -np.expm1((means - 1) * np.log1p(-far_below))
    return _tabulated(means * (below ** (means - 1) * any_far_below) @ weights)


def _loadings(correlation: Floats) -> Floats:
    """The l whose products l[i] l[j] best match the off-diagonal correlations, by damped least-squares updates."""
    off_diagonal = np.clip(correlation, _LEAST_CORRELATION, 1) * ~np.eye(len(correlation), dtype=bool)
    loadings = np.sqrt(off_diagonal.sum(axis=1) / (len(correlation) - 1))
    for _ in range(_LOADING_STEPS):
        loadings = (loadings + off_diagonal @ loadings / (loadings @ loadings - loadings**2)) / 2
    return np.minimum(loadings, _GREATEST_LOADING).round(_LOADING_DIGITS)


def dunnett_tail(correlation: Floats) -> Tail:
    """Exact where each correlation is a product of two loadings, as in a one-way design; else Hsu's approximation.

    Each statistic is then l z + sqrt(1 - l^2) e, so given the shared z they are independent.
    """
    loadings, counts = np.unique(_loadings(correlation), return_counts=True)
    own_sds = np.sqrt(1 - loadings**2)
    z, weights = _normal_nodes(max(own_sds.min() / _STEPS_IN_AN_SD, _FINEST_STEP))
    weights = 2 * weights[z > 0]  # the integrand is even
    z = z[z > 0]
    log_inside = np.zeros((len(_BOUNDS), len(z)))
    for loading, own_sd, count in zip(loadings, own_sds, counts):
        outside = sum(special.ndtr((sign * loading * z - _BOUNDS[:, None]) / own_sd) for sign in (1, -1))
        log_inside += count * np.log1p(-np.minimum(outside, _BELOW_ONE))
    return _tabulated(-np.expm1(log_inside) @ weights)


class _ScaleMixture:
    """The mean of tail(|t| s), where df s^2 is chi-squared, as an integral over log s. It has a df for each t."""

    def __init__(self, tail: Tail, df: Floats) -> None:
        self.tail = tail
        self.is_known = bool(np.isinf(df).all())  # the variance, and then s is 1
        if self.is_known:
            return
        self.nu = nu = df[:, None]
        # The integrand has an SD of 1 / sqrt(2 nu) about its peak, and falls like s^nu on the left. The window holds
        # nine SDs or more on each side, and on the left also a fall of exp(-25).
        low = -np.maximum(7 / np.sqrt(nu), 25 / nu)
        width = 9 / np.sqrt(2 * nu) - low
        fewest, most = _SCALE_STEPS
        steps = int(min(np.fmax.reduce(width / _SCALE_STEP, axis=None, initial=fewest), most))
        self.window = low + width / steps * np.arange(steps + 1)
        self.log_constant = np.log(2 * width / steps) + nu / 2 * np.log(nu / 2) - special.gammaln(nu / 2)

    def p(self, statistics: Floats) -> Floats:
        t = np.abs(statistics)[:, None]
        if self.is_known:
            return np.where(np.isnan(statistics), np.nan, np.minimum(self.tail(t[:, 0]), 1))
        peak = np.log(self.nu / (self.nu + t**2)) / 2
        log_s = peak + self.window
        s = np.exp(log_s)
        weights = np.exp(self.log_constant + self.nu * (log_s - s * s / 2))
        return np.minimum((weights * self.tail(t * s)).sum(axis=1), 1)


def adjusted_p(tail: Tail, statistics: Floats, df: Floats | float) -> Floats:
    return _ScaleMixture(tail, np.zeros(len(statistics)) + df).p(statistics)


def critical_value(tail: Tail, level: float, df: Floats | float, comparisons: int) -> Floats:
    """The t whose adjusted p is 1 - level, by the secant method on logarithms, from Student's and Bonferroni's."""
    distinct, which = np.unique(np.where(np.isnan(df), 1.0, df).ravel(), return_inverse=True)
    mixture = _ScaleMixture(tail, distinct)
    before = -special.stdtrit(distinct, (1 - level) / 2)
    current = -special.stdtrit(distinct, (1 - level) / 2 / comparisons)
    miss_before = np.log(mixture.p(before) / (1 - level))
    for _ in range(_SECANT_STEPS):
        miss = np.log(mixture.p(current) / (1 - level))
        share = np.divide(miss, miss - miss_before, out=np.zeros(len(miss)), where=np.abs(miss) > _SECANT_TOLERANCE)
        before, current = current, current * (before / current) ** share
        miss_before = miss
        if np.abs(miss).max() < _NEARLY_THERE:
            break
    return current[which]
