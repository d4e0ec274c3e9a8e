"""Start values by search: try a grid of the nonlinear parameters, solving for the linear ones at each cell."""

import numpy as np

from fitbook.arrays import Floats

_MOST_ROWS = 400


def thinned(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """x, y and weights of enough rows to find a start, evenly spread over x."""
    rows = np.lexsort((y, x))[:: -(-len(x) // _MOST_ROWS)]
    return x[rows], y[rows], weights[rows]


def solve_cells(columns: list[Floats], y: Floats, weights: Floats) -> tuple[list[Floats], Floats]:
    """For cells by rows of up to two columns: each column's coefficient in each cell, and the cell's RSS."""
    coefficients = []
    if len(columns) == 1:
        coefficients = [(columns[0] * y) @ weights / (columns[0] ** 2 @ weights)]
    elif columns:
        first, second = columns
        size = first**2 @ weights
        overlap = (first * second) @ weights / size
        apart = second - overlap[:, None] * first
        slope = (apart * y) @ weights / (apart**2 @ weights + 1e-12 * (second**2 @ weights))
        coefficients = [(first * y) @ weights / size - overlap * slope, slope]
    rss = (y - sum(c[:, None] * column for c, column in zip(coefficients, columns))) ** 2 @ weights
    return coefficients, np.where(np.isfinite(rss), rss, np.inf)
