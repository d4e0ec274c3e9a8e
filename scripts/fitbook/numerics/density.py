"""Kernel density estimates."""

import numpy as np

from fitbook.arrays import Floats

_GRID_POINTS = 48
_BINS = 4 * _GRID_POINTS
_MOST_BANDWIDTHS = 60  # in the range: a narrower kernel would fall between the grid's points
_LEAST_SHARE = 1e-14  # of the values themselves, which may all be the same
_LEAST_BANDWIDTH = 1e-300


def densities(samples: Floats) -> tuple[Floats, Floats]:
    """A grid, and on it the Gaussian kernel density of each row of `samples`.

    The rows share Silverman's bandwidth, 0.9 sd n^(-1/5). Values are binned first, so one kernel matrix serves all.
    """
    size = samples.shape[1]
    bandwidth = max(0.9 * samples.std() * size**-0.2, np.ptp(samples) / _MOST_BANDWIDTHS)
    bandwidth = max(bandwidth, _LEAST_SHARE * np.abs(samples).max(), _LEAST_BANDWIDTH)
    grid = np.linspace(samples.min() - 2 * bandwidth, samples.max() + 2 * bandwidth, _GRID_POINTS)
    bins = np.round((samples - grid[0]) / np.ptp(grid) * (_BINS - 1)).astype(int)
    bins += _BINS * np.arange(len(samples))[:, None]  # each row counts into bins of its own
    counts = np.bincount(bins.ravel(), minlength=_BINS * len(samples)).reshape(-1, _BINS)
    centres = np.linspace(grid[0], grid[-1], _BINS)
    kernel = np.exp(-(((centres[:, None] - grid) / bandwidth) ** 2) / 2)
    return grid, counts @ kernel / (size * bandwidth * np.sqrt(2 * np.pi))
