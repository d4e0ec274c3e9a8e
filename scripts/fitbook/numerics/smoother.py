"""A trend through a cloud of points."""

import numpy as np

from fitbook.arrays import Floats

_LEAST_POINTS = 20  # with fewer, the trend mostly follows noise
_LEAST_DISTINCT = 5
_DISTINCT_DIGITS = 6  # of the range: values of x that agree this far differ only by rounding
_GRID_POINTS = 20
_SPAN = 0.75  # as in R's loess
_WIDENING = 1.001  # leaves some weight where all the nearest points are equally far
_RIDGE = 1e-6  # of the squared range: gives a level line where the nearest points share one x


def smooth(x: Floats, y: Floats) -> tuple[Floats, Floats] | None:
    """A grid over x and the trend on it, or None for too few points with a finite y.

    Cleveland's local regression, without robustness steps: at each grid point, a straight line through the nearest
    points with tricube weights, (1 - (distance / radius)³)³.
    """
    finite = np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) < _LEAST_POINTS:
        return None
    if len(np.unique(np.round((x - x.min()) / (np.ptp(x) or 1), _DISTINCT_DIGITS))) < _LEAST_DISTINCT:
        return None
    grid = np.linspace(x.min(), x.max(), _GRID_POINTS)
    offsets = x - grid[:, None]
    nearest = int(_SPAN * len(x))
    radius = _WIDENING * np.partition(np.abs(offsets), nearest, axis=1)[:, [nearest]]
    scaled = np.abs(offsets) / radius
    weights = np.maximum(1 - scaled * scaled * scaled, 0) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offsets).sum(axis=1, keepdims=True)
    variance = (weights * (offsets - centre) ** 2).sum(axis=1)
    slope = (weights * (offsets - centre)) @ y / (variance + _RIDGE * np.ptp(x) ** 2)
    return grid, weights @ y - slope * centre[:, 0]
