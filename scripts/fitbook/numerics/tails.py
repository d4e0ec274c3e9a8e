"""Tail areas of test statistics."""

import math
from functools import lru_cache

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers


@lru_cache(maxsize=1024)
def t_quantile(df: float, share: float) -> float:
    return float(scipy.special.stdtrit(df, share))


def f_test(statistic: float, df: float, df_residual: float) -> float:
    """The upper tail of F. With infinite residual degrees of freedom, df times F is chi-squared."""
    if not df or math.isnan(statistic):
        return np.nan
    statistic = max(statistic, 0)
    if math.isfinite(df_residual):
        return float(scipy.special.fdtrc(df, df_residual, statistic))
    return float(scipy.special.chdtrc(df, df * statistic))


def r_squared_p_value(r_squared: float, n: int, predictors: int = 1) -> float:
    """The regression's F test from its summary: with no effect, R² is Beta(p / 2, (n - p - 1) / 2)."""
    residual_df = n - predictors - 1
    return float(scipy.special.betaincc(predictors / 2, residual_df / 2, r_squared))


def _log_choose(n: int, k: Integers) -> Floats:
    logs = scipy.special.gammaln(n + 1) - scipy.special.gammaln(k + 1) - scipy.special.gammaln(n - k + 1)
    return np.where((k < 0) | (k > n), -np.inf, logs)


@lru_cache(maxsize=4096)
def runs_p_value(runs: int, above: int, below: int) -> float:
    """Wald and Wolfowitz's exact chance of so few runs, among all orders of these signs.

    r runs are ceil(r / 2) of one sign and floor(r / 2) of the other, and m signs part into j runs in C(m - 1, j - 1)
    ways. A single run has only one order, so it gets the chance that fair coins all fall alike.
    """
    if runs == 1:
        return 2.0 ** (1 - above - below)
    counts = np.arange(2, runs + 1)
    log_orders = _log_choose(above + below, np.array(above))
    total = 0.0
    for first, second in ((above, below), (below, above)):
        log_ways = _log_choose(first - 1, (counts + 1) // 2 - 1) + _log_choose(second - 1, counts // 2 - 1)
        total += np.exp(log_ways - log_orders).sum()
    return float(min(total, 1))
