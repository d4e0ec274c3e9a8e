"""Tests and intervals of correlation coefficients."""

import numpy as np

from fitbook.arrays import Floats


def _tie_sums(values: Floats) -> tuple[float, float, float]:
    """Over the sizes t of the groups of equal values: the sums of t(t-1), t(t-1)(t-2) and t(t-1)(2t+5)."""
    sizes = np.unique(values, return_counts=True)[1].astype(float)
    pairs = sizes * (sizes - 1)
    return float(pairs.sum()), float(pairs @ (sizes - 2)), float(pairs @ (2 * sizes + 5))


def kendall_z(x: Floats, y: Floats, tau: float) -> float:
    """S / sqrt(var S), as in R's cor.test: S is concordant less discordant pairs, and its variance allows for ties."""
    n = len(x)
    pairs = n * (n - 1.0)
    pairs_x, triples_x, correction_x = _tie_sums(x)
    pairs_y, triples_y, correction_y = _tie_sums(y)
    score = tau * np.sqrt((pairs - pairs_x) * (pairs - pairs_y)) / 2
    variance = (
        (pairs * (2 * n + 5) - correction_x - correction_y) / 18
        + pairs_x * pairs_y / (2 * pairs)
        + triples_x * triples_y / (9 * pairs * (n - 2))
    )
    return float(score / np.sqrt(variance))
