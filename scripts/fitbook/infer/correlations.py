"""Correlations between pairs of columns, on the rows complete in each pair."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.config.schema import Correlations
from fitbook.load.frame import Frame
from fitbook.numerics.correlation import (
    bootstrap_interval,
    fisher_interval,
    kendall_z,
    resampled_kendall,
    resampled_spearman,
)
from fitbook.numerics.ranks import midranks
from fitbook.numerics.tails import r_squared_p_value
from fitbook.results.estimates import Correlation


def _kendall(x: Floats, y: Floats) -> tuple[float, float, float]:
    """As R's cor.test, whose p is exact below 50 rows without ties."""
    exact = len(x) < 50 and len(np.unique(x)) == len(np.unique(y)) == len(x)
    estimate, p_value = map(float, scipy.stats.kendalltau(x, y, method="exact" if exact else "asymptotic"))
    return estimate, kendall_z(x, y, estimate), p_value


def _pearson(x: Floats, y: Floats) -> tuple[float, float, float]:
    estimate = np.corrcoef(x, y)[0, 1]
    statistic = estimate * np.sqrt((len(x) - 2) / (1 - estimate**2))
    return float(estimate), float(statistic), r_squared_p_value(estimate**2, len(x))


def _estimate(found: Correlation, x: Floats, y: Floats, level: float) -> None:
    if found.method == "kendall":
        found.estimate, found.statistic, found.p_value = _kendall(x, y)
        limits = bootstrap_interval(resampled_kendall, x, y, found.estimate, level)
    elif found.method == "spearman":
        found.estimate, found.statistic, found.p_value = _pearson(midranks(x), midranks(y))
        limits = bootstrap_interval(resampled_spearman, x, y, found.estimate, level)
    else:
        found.estimate, found.statistic, found.p_value = _pearson(x, y)
        limits = fisher_interval(found.estimate, len(x), level)
    if len(x) > 3:
        found.conf_low, found.conf_high = limits.tolist()


def correlations(frame: Frame, spec: Correlations, level: float) -> Iterator[Correlation]:
    for first, second in combinations(spec.columns, 2):
        x, y = frame.numbers(first), frame.numbers(second)
        complete = ~(np.isnan(x) | np.isnan(y))
        x, y = x[complete], y[complete]
        for method in spec.methods:
            found = Correlation(first, second, method, len(x))
            if method == "pearson" and len(x) > 1:
                found.covariance = float(np.cov(x, y)[0, 1])
            if len(x) > 2 and np.ptp(x) and np.ptp(y):
                _estimate(found, x, y, level)
            yield found
