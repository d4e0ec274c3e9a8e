"""Sample quantiles, and where a normal sample's order statistics should lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats

_BAND_SCORES = np.linspace(-5, 5, 61)  # even on the plot's axis, which makes the ranks dense in the tails


class Band(NamedTuple):
    centre: Floats
    low: Floats
    high: Floats


def quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """Along the last axis. R's type 7, as np.quantile, which costs ten times as much on short vectors."""
    ordered = np.sort(values)
    last = ordered.shape[-1] - 1
    places = np.multiply(shares, last)
    below = places.astype(int)
    lower = ordered[..., below]
    return lower + (ordered[..., np.minimum(below + 1, last)] - lower) * (places - below)


def _normal_scores(ranks: Floats, size: int) -> Floats:
    """R's qnorm(ppoints(size)) at these ranks."""
    shift = 3 / 8 if size <= 10 else 0.5
    return scipy.special.ndtri((ranks - shift) / (size + 1 - 2 * shift))


def qq_positions(values: Floats) -> Floats:
    """Each value's normal score among the finite ones, as in R's qqnorm; NaN for the others."""
    usable = np.flatnonzero(np.isfinite(values))
    ascending = usable[np.argsort(values[usable], kind="stable")]
    positions = np.full(len(values), np.nan)
    positions[ascending] = _normal_scores(np.arange(1.0, len(usable) + 1), len(usable))
    return positions


def qq_band(size: int, level: float) -> Band:
    """Pointwise limits of a standard normal sample's order statistics: Phi of the k-th is Beta(k, size + 1 - k)."""
    ranks = np.unique(np.clip(np.round(scipy.special.ndtr(_BAND_SCORES) * size + 0.5), 1, size))
    low, high = (
        scipy.special.ndtri(scipy.special.betaincinv(ranks, size + 1 - ranks, (1 + side * level) / 2))
        for side in (-1, 1)
    )
    return Band(_normal_scores(ranks, size), low, high)
