"""Start values by search: try a grid of the nonlinear parameters, solving for the linear ones at each cell."""

import math

import numpy as np

from fitbook.arrays import Floats

_MOST_ROWS = 400  # enough to show a curve's shape
_RIDGE = 1e-12  # keeps a coefficient finite in a cell whose two columns are proportional


def thinned(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Enough rows to find a start, evenly spread over the ranks of x, whatever the rows' order."""
    rows = np.lexsort((y, x))[:: math.ceil(len(x) / _MOST_ROWS)]
    return x[rows], y[rows], weights[rows]


def _two_coefficients(first: Floats, second: Floats, y: Floats, weights: Floats) -> list[Floats]:
    """By Gram-Schmidt: regress y on what the second column adds to the first, then substitute back."""
    size = first**2 @ weights
    overlap = (first * second) @ weights / size
    orthogonal = second - overlap[:, None] * first
    of_second = (orthogonal * y) @ weights / (orthogonal**2 @ weights + _RIDGE * (second**2 @ weights))
    return [(first * y) @ weights / size - overlap * of_second, of_second]


def solve_cells(columns: list[Floats], y: Floats, weights: Floats) -> tuple[list[Floats], Floats]:
    """Weighted least squares in every cell at once, for up to two columns, each given as cells by rows.

    Returns each column's coefficient in each cell, and each cell's RSS, which is infinite where it has no value.
    """
    coefficients: list[Floats] = []
    if len(columns) == 1:
        coefficients = [(columns[0] * y) @ weights / (columns[0] ** 2 @ weights)]
    elif columns:
        first, second = columns
        coefficients = _two_coefficients(first, second, y, weights)
    fitted = sum(coefficient[:, None] * column for coefficient, column in zip(coefficients, columns))
    rss = (y - fitted) ** 2 @ weights
    return coefficients, np.where(np.isfinite(rss), rss, np.inf)
