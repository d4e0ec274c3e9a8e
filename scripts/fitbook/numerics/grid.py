"""Start values by search: try a grid of the nonlinear parameters, solving for the linear ones at each cell."""

import math
from collections.abc import Mapping

import numpy as np

from fitbook.arrays import Floats
from fitbook.numerics.elimination import solve_positive
from fitbook.numerics.pooling import Pooled

_MOST_SETTINGS = 400  # enough to show a curve's shape


def thinned(rows: Pooled) -> Pooled:
    """Enough settings to find a start, evenly spread over their ranks."""
    kept = slice(None, None, math.ceil(rows.y.shape[1] / _MOST_SETTINGS))
    inputs, y, weights = (np.ascontiguousarray(values[..., kept]) for values in (rows.inputs, rows.y, rows.weights))
    return rows._replace(inputs=inputs, y=y, weights=weights)


def all_cells(axes: Mapping[str, Floats]) -> dict[str, Floats]:
    """Every combination of the axes' values. Each axis is curves by values, and each result curves by cells."""
    places = np.indices([axis.shape[1] for axis in axes.values()])
    return {name: axis.take(own.ravel(), axis=1) for (name, axis), own in zip(axes.items(), places)}


def solve_cells(columns: list[Floats], y: Floats, weights: Floats) -> tuple[list[Floats], Floats]:
    """Weighted least squares in every cell at once, for a few columns. They and y are curves by rows by cells.

    Returns each column's coefficient in each cell, and each cell's RSS, which is infinite where it has no value.
    """

    def total(values: Floats) -> Floats:
        return (weights[:, None] @ values)[:, 0]

    coefficients = []
    if columns:
        size = len(columns)
        sums = np.empty((size, size + 1, len(y), columns[0].shape[2]))
        for first, column in enumerate(columns):
            sums[first, size] = total(column * y)
            for second in range(first + 1):
                sums[first, second] = sums[second, first] = total(column * columns[second])
        sums = sums.transpose(2, 3, 0, 1)
        solved = solve_positive(sums[..., :size], sums[..., size:])
        coefficients = [solved[..., index, 0].copy() for index in range(size)]
    for coefficient, column in zip(coefficients, columns):
        y = y - coefficient[:, None] * column
    rss = total(y * y)
    return coefficients, np.where(np.isfinite(rss), rss, np.inf)
