"""Tests and intervals of correlation coefficients."""

from collections.abc import Callable

import numpy as np
from scipy import special

from fitbook.arrays import Floats

# From x, y and how often each resample holds each row (resamples by rows) to each resample's coefficient.
Resampled = Callable[[Floats, Floats, Floats], Floats]
RESAMPLES = 2_000
_MOST_ROWS = 1_000  # a resample's cost grows with the square of its rows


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


def fisher_interval(estimate: float, n: int, level: float) -> Floats:
    """Of Pearson's r, whose inverse hyperbolic tangent is near normal with variance 1 / (n - 3)."""
    return np.tanh(np.arctanh(estimate) + np.array([-1, 1]) * special.ndtri((1 + level) / 2) / np.sqrt(n - 3))


def _signs(values: Floats) -> Floats:
    """Of each pair's difference. Single precision is faster, and exact for sums of these small whole numbers."""
    return np.sign(values[:, None] - values).astype(np.float32)


def resampled_kendall(x: Floats, y: Floats, counts: Floats) -> Floats:
    """Tau-b of each resample: the cosine between the signs of the pairs' differences in x and in y."""

    def over_pairs(products: Floats) -> Floats:
        return ((counts @ products) * counts).sum(axis=1, dtype=float)

    signs_x = _signs(x)
    signs_y = _signs(y)
    return over_pairs(signs_x * signs_y) / np.sqrt(over_pairs(signs_x**2) * over_pairs(signs_y**2))


def resampled_spearman(x: Floats, y: Floats, counts: Floats) -> Floats:
    """Rho of each resample. The values above a row's, less those below, are its centred mid-rank times -2."""

    def over_rows(first: Floats, second: Floats) -> Floats:
        return np.einsum("ij,ij,ij->i", counts, first, second)

    ranks_x = (counts @ _signs(x)).astype(float)
    ranks_y = (counts @ _signs(y)).astype(float)
    return over_rows(ranks_x, ranks_y) / np.sqrt(over_rows(ranks_x, ranks_x) * over_rows(ranks_y, ranks_y))


def bootstrap_interval(coefficient: Resampled, x: Floats, y: Floats, estimate: float, level: float) -> Floats:
    """The percentile interval, from seeded resamples.

    A large sample is stood in for by m of its n rows. Their interval is moved to the estimate and narrowed by
    sqrt(m / n), as a standard error would be.
    """
    random = np.random.default_rng(0)
    n = len(x)
    size = min(n, _MOST_ROWS)
    rows = np.lexsort((y, x))[random.permutation(n)[:size]]  # sorted first, so that row order changes nothing
    draws = random.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
    values = coefficient(x[rows], y[rows], np.vstack([np.ones(size), counts]).astype(np.float32))
    original, resampled = values[0], values[1:]
    limits = np.nanquantile(resampled, [(1 - level) / 2, (1 + level) / 2])
    return limits if size == n else np.clip(estimate + (limits - original) * np.sqrt(size / n), -1, 1)
