"""Comparisons of groups by their ranks: Kruskal and Wallis's test (1952), and Dunn's for each pair (1964)."""

from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers


class MeanRanks(NamedTuple):
    means: Floats
    counts: Integers
    variance: float  # of all the ranks, which is n (n + 1) / 12 less the correction for ties

    def kruskal_wallis(self) -> tuple[float, float]:
        """H, and its p-value from chi-squared."""
        centre = (self.counts.sum() + 1) / 2
        statistic = np.sum(self.counts * (self.means - centre) ** 2) / self.variance
        return float(statistic), float(scipy.special.chdtrc(len(self.counts) - 1, statistic))

    def dunn(self, first: Integers, second: Integers) -> tuple[Floats, Floats]:
        """The differences of these groups' mean ranks, and their standard errors if no group differs."""
        errors = np.sqrt(self.variance * (1 / self.counts[first] + 1 / self.counts[second]))
        return self.means[first] - self.means[second], errors


def midranks(values: Floats) -> Floats:
    """Tied values share the mean of their ranks."""
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[which]


def mean_ranks(values: Floats, codes: Integers) -> MeanRanks:
    ranks = midranks(values)
    counts = np.bincount(codes)
    return MeanRanks(np.bincount(codes, ranks) / counts, counts, float(np.var(ranks, ddof=1)))


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) adjustment: the k-th smallest of m times m - k + 1, made to rise with k."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def median_interval(values: Floats, level: float) -> tuple[float, float]:
    """The order statistics that invert the sign test, and so cover at least `level`. NaN if the rows are too few."""
    n = len(values)
    outside = int(np.sum(scipy.special.bdtr(np.arange(n), n, 0.5) <= (1 - level) / 2))
    ordered = np.sort(values)
    return (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (np.nan, np.nan)
