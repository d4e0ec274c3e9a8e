"""Statistics of values in groups. `cells` numbers each value's group from 0; only some functions allow empty ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.numerics.tails import f_test

_SHARES = {"min": 0, "median": 0.5, "max": 1}


class Moments(NamedTuple):
    counts: Integers
    means: Floats
    variances: Floats  # NaN for a single value


class FRatio(NamedTuple):
    statistic: float
    df: int
    df_residual: float

    @property
    def p_value(self) -> float:
        return f_test(self.statistic, self.df, self.df_residual)


def _dense_ranks(values: Floats | Integers) -> Integers:
    """np.unique's inverse, in half its memory."""
    order = np.argsort(values)
    ordered = values[order]
    is_new = ordered[1:] != ordered[:-1]
    del ordered
    ranks = np.zeros(len(values), np.int32)
    ranks[order[1:]] = np.cumsum(is_new, dtype=np.int32)
    return ranks


def combinations(columns: Sequence[Floats | Integers]) -> Integers:
    """Each row's cell: which of the distinct combinations of the columns' values it has, in their sorted order."""
    cells = _dense_ranks(columns[0])
    for values in columns[1:]:
        if cells.max() == len(cells) - 1:
            break
        cells = _dense_ranks(cells.astype(np.int64) * len(cells) + _dense_ranks(values))
    return cells


def cell_moments(values: Floats, cells: Integers, size: int = 0) -> Moments:
    """Of at least `size` cells. Variances come from a second pass, so a large mean costs no digits."""
    counts = np.bincount(cells, minlength=size)
    means = np.bincount(cells, values, size) / counts
    variances = np.bincount(cells, (values - means[cells]) ** 2, size) / (counts - 1)
    return Moments(counts, means, variances)


def cell_quantile(values: Floats, cells: Integers, share: float, size: int = 0) -> Floats:
    """Of at least `size` cells, and NaN for an empty one. `share` is 0, 1/2 or 1: the least, median or greatest."""
    counts = np.bincount(cells, minlength=size)
    ordered = np.append(values[np.lexsort((values, cells))], np.nan)
    position = np.where(counts > 0, np.cumsum(counts) - counts + share * (counts - 1), -1)
    below = ordered[np.floor(position).astype(int)]
    above = ordered[np.ceil(position).astype(int)]
    return np.where(below == above, below, (below + above) / 2)


def cell_summary(values: Floats, cells: Integers, function: str, size: int) -> Floats:
    """R's function of this name in each of `size` cells, and NaN in an empty one."""
    if function in _SHARES:
        return cell_quantile(values, cells, _SHARES[function], size)
    counts, means, variances = cell_moments(values, cells, size)
    if function == "mean":
        # As in R, a second pass takes out the first one's rounding.
        return np.where(np.isfinite(means), means + np.bincount(cells, values - means[cells], size) / counts, means)
    return np.where(counts > 0, np.sqrt(variances) if function == "sd" else np.bincount(cells, values, size), np.nan)


def one_way_f(values: Floats, cells: Integers) -> FRatio:
    """The mean square between the cells over that within them."""
    counts, means, variances = cell_moments(values, cells)
    df = len(counts) - 1
    df_residual = len(values) - len(counts)
    between = counts @ (means - values.mean()) ** 2 / df
    within = np.nansum(variances * (counts - 1)) / df_residual
    return FRatio(float(between / within), df, df_residual)


def levene(values: Floats, cells: Integers) -> FRatio:
    """The one-way F of the distances from the cells' medians, as in car::leveneTest."""
    medians = cell_quantile(values, cells, 0.5)
    return one_way_f(np.abs(values - medians[cells]), cells)


def welch(moments: Moments) -> FRatio:
    """Welch's test of equal means, as in R's oneway.test: each mean is weighted by its own precision."""
    counts, means, variances = moments
    k = len(counts)
    precision = counts / variances
    grand_mean = precision @ means / precision.sum()
    between = precision @ (means - grand_mean) ** 2 / (k - 1)
    # How uncertain the weights are. It lowers the statistic, and sets the denominator's degrees of freedom.
    uncertainty = np.sum((1 - precision / precision.sum()) ** 2 / (counts - 1)) / (k**2 - 1)
    return FRatio(float(between / (1 + 2 * (k - 2) * uncertainty)), k - 1, 1 / (3 * uncertainty))
