"""Correlations between pairs of columns, on the rows complete in each pair."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import special, stats

from fitbook.arrays import Floats
from fitbook.config.schema import Correlations
from fitbook.diagnose.published import r_squared_p_value
from fitbook.load.frame import Frame
from fitbook.numerics.correlation import kendall_z
from fitbook.tables import Row

RESAMPLES = 2_000
_MOST_ROWS = 1_000  # a larger sample's bootstrap runs on this many rows, and its spread is scaled to the full size


def _signs(values: Floats) -> Floats:
    return np.sign(values[:, None] - values).astype(np.float32)


def _resampled(method: str, x: Floats, y: Floats, counts: Floats) -> Floats:
    """The coefficient of each resample, given how often it holds each row. All sums are of small whole numbers."""
    if method == "kendall":
        both, first, second = (
            ((counts @ pairs) * counts).sum(axis=1, dtype=float)
            for pairs in (_signs(x) * _signs(y), _signs(x) ** 2, _signs(y) ** 2)
        )
    else:
        ranks_x, ranks_y = ((counts @ _signs(values)).astype(float) for values in (x, y))  # centred, and doubled
        both, first, second = (
            np.einsum("ij,ij,ij->i", counts, a, b)
            for a, b in ((ranks_x, ranks_y), (ranks_x, ranks_x), (ranks_y, ranks_y))
        )
    return both / np.sqrt(first * second)


def _bootstrap(method: str, x: Floats, y: Floats, estimate: float, level: float) -> Floats:
    random, n, size = np.random.default_rng(0), len(x), min(len(x), _MOST_ROWS)
    rows = np.lexsort((y, x))[random.permutation(n)[:size]]  # sorted first, so that row order changes nothing
    draws = random.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
    counts = np.vstack([np.ones(size), np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)])
    values = _resampled(method, x[rows], y[rows], counts.astype(np.float32))
    limits = np.nanquantile(values[1:], [(1 - level) / 2, (1 + level) / 2])
    return limits if size == n else np.clip(estimate + (limits - values[0]) * np.sqrt(size / n), -1, 1)


def _correlation(method: str, x: Floats, y: Floats, level: float) -> Row:
    n = len(x)
    if method == "kendall":
        exact = n < 50 and len(np.unique(x)) == len(np.unique(y)) == n
        estimate, p_value = map(float, stats.kendalltau(x, y, method="exact" if exact else "asymptotic"))
        statistic = kendall_z(x, y, estimate)
    else:
        estimate = np.corrcoef(*((x, y) if method == "pearson" else map(stats.rankdata, (x, y))))[0, 1]
        statistic, p_value = estimate * np.sqrt((n - 2) / (1 - estimate**2)), r_squared_p_value(estimate**2, n)
    if method == "pearson":
        limits = np.tanh(np.arctanh(estimate) + np.array([-1, 1]) * special.ndtri((1 + level) / 2) / np.sqrt(n - 3))
    else:
        limits = _bootstrap(method, x, y, estimate, level)
    interval = dict(zip(("conf_low", "conf_high"), limits.tolist())) if n > 3 else {}
    return {"estimate": float(estimate), "statistic": float(statistic), "p_value": p_value, **interval}


def correlations(frame: Frame, spec: Correlations, level: float) -> Iterator[Row]:
    for first, second in combinations(spec.columns, 2):
        x, y = frame.numbers(first), frame.numbers(second)
        complete = ~(np.isnan(x) | np.isnan(y))
        x, y = x[complete], y[complete]
        for method in spec.methods:
            row: Row = {"x": first, "y": second, "method": method, "n": len(x)}
            if method == "pearson" and len(x) > 1:
                row["covariance"] = float(np.cov(x, y)[0, 1])
            yield row | _correlation(method, x, y, level) if len(x) > 2 and np.ptp(x) and np.ptp(y) else row
