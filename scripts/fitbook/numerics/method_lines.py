"""Lines for comparing two methods, where x is measured with error as well as y. Each is (intercept, slope)."""

from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.numerics.ranks import median_interval

_TIED = 1e-12  # relative: values that differ by less differ only in their binary rounding


class RankLine(NamedTuple):
    line: Floats
    low: Floats
    high: Floats


def _deming_slope(xx: Floats, xy: Floats, yy: Floats, variance_ratio: float) -> Floats:
    """The root of r xy b^2 - (r yy - xx) b - xy = 0 that has the sign of xy, in whichever form does not cancel."""
    excess = variance_ratio * yy - xx
    root = np.hypot(excess, 2 * np.sqrt(variance_ratio) * xy)
    steep = excess > 0
    return np.where(steep, excess + root, 2 * xy) / np.where(steep, 2 * variance_ratio * xy, root - excess)


def deming(x: Floats, y: Floats, variance_ratio: float) -> tuple[Floats, Floats]:
    """The line, and a root of its jackknife covariance (Linnet 1990). The ratio is of x's error variance to y's."""
    n = len(x)
    dx = x - x.mean()
    dy = y - y.mean()
    products = np.array([dx * dx, dx * dy, dy * dy])
    sums = products.sum(axis=1)
    slope = _deming_slope(sums[0], sums[1], sums[2], variance_ratio)
    xx, xy, yy = sums[:, None] - products * n / (n - 1)  # without each row in turn
    slopes = _deming_slope(xx, xy, yy, variance_ratio)
    lines = np.column_stack([y.mean() - dy / (n - 1) - slopes * (x.mean() - dx / (n - 1)), slopes])
    spread = (lines - lines.mean(axis=0)) * np.sqrt((n - 1) / n)
    return np.array([y.mean() - slope * x.mean(), slope]), np.asarray(np.linalg.qr(spread, mode="r")).T


def _differences(values: Floats, lag: int) -> Floats:
    later, earlier = values[lag:], values[:-lag]
    return np.where(np.abs(later - earlier) <= _TIED * np.abs(later), 0, later - earlier)


def _pairwise_slopes(x: Floats, y: Floats) -> Floats:
    """Sorted, without those of identical points and those of exactly -1. A vertical pair counts as infinitely steep."""
    slopes = []
    for lag in range(1, len(x)):
        dx = _differences(x, lag)
        dy = _differences(y, lag)
        kept = dx + dy != 0  # in binary, as in mcr: a -1 that rounding hides moves the median by half a rank
        slopes.append(np.divide(dy, dx, out=np.full(len(dx), np.inf), where=dx != 0)[kept])
    return np.sort(np.concatenate(slopes))


def passing_bablok(x: Floats, y: Floats, level: float) -> RankLine:
    """Passing and Bablok (1983), for methods that rise together. A limit that too few rows cannot give is infinite.

    The slope is the median of the pairwise slopes, shifted up by the number of them below -1. Its limits lie C / 2
    ranks to each side, with C = z sqrt(n (n - 1) (2 n + 5) / 18). The intercept is the median of y - slope x.
    """
    n = len(x)
    slopes = _pairwise_slopes(x, y)
    count = len(slopes)
    slopes = slopes[np.searchsorted(slopes, -1) :]

    def ranked(rank: int) -> float:
        return -np.inf if rank < 1 else float(slopes[rank - 1]) if rank <= len(slopes) else np.inf

    def intercept(slope: float) -> float:
        return float(np.median(y - slope * x)) if np.isfinite(slope) else -slope

    def shifted_median(ranks: int) -> float:
        return (ranked((count + ranks + 1) // 2) + ranked((count + ranks) // 2 + 1)) / 2

    width = round(scipy.special.ndtri((1 + level) / 2) * np.sqrt(n * (n - 1) * (2 * n + 5) / 18))
    low, slope, high = map(shifted_median, (-width, 0, width))
    ends = [intercept(value) for value in (slope, low, high)]
    if np.isfinite(slope):
        # Where most x lie near zero, the slope's limits hardly move the intercept, and the median's own are wider.
        ends += np.nan_to_num(median_interval(y - slope * x, level), nan=ends[0]).tolist()
    return RankLine(np.array([ends[0], slope]), np.array([min(ends), low]), np.array([max(ends), high]))


def cusum_test(x: Floats, y: Floats, line: Floats) -> tuple[float, float]:
    """Passing and Bablok's test of linearity: the statistic and its p-value.

    It asks whether the points above the line and those below it are spread alike along it, which is the two-sample
    test of Kolmogorov and Smirnov on their positions.
    """
    residuals = y - line[0] - line[1] * x
    off_line = np.abs(residuals) > _TIED * np.abs(y).max()
    above = (residuals > 0)[off_line][np.argsort((y * line[1] + x)[off_line], kind="stable")]
    if above.all() or not above.any():
        return np.nan, np.nan
    cusum = np.cumsum(np.where(above, 1 / above.sum(), -1 / (~above).sum()))
    statistic = np.abs(cusum).max() * np.sqrt(above.sum() * (~above).sum() / len(above))
    return float(statistic), float(scipy.special.kolmogorov(statistic))
