"""Start values by search: try a grid of the nonlinear parameters, solving for the linear ones at each cell."""

import math
from collections.abc import Sequence

import numpy as np

from fitbook.arrays import Floats

_MOST_ROWS = 400  # enough to show a curve's shape
_RIDGE = 1e-12  # keeps a coefficient finite in a cell whose columns are proportional


def thinned(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Enough rows to find a start, evenly spread over the ranks of x, whatever the rows' order."""
    rows = np.lexsort((y, x))[:: math.ceil(len(x) / _MOST_ROWS)]
    return x[rows], y[rows], weights[rows]


def _coefficients(columns: Sequence[Floats], y: Floats, weights: Floats, floors: Sequence[Floats]) -> list[Floats]:
    """By Gram-Schmidt: regress y on what the other columns add to the first, then substitute back."""
    if not columns:
        return []
    first, *others = columns
    size = first**2 @ weights + floors[0]
    overlaps = [(first * other) @ weights / size for other in others]
    orthogonal = [other - overlap[:, None] * first for other, overlap in zip(others, overlaps)]
    of_others = _coefficients(orthogonal, y, weights, floors[1:])
    explained = sum(overlap * coefficient for overlap, coefficient in zip(overlaps, of_others))
    return [(first * y) @ weights / size - explained, *of_others]


def solve_cells(columns: list[Floats], y: Floats, weights: Floats) -> tuple[list[Floats], Floats]:
    """Weighted least squares in every cell at once, for a few columns, each given as cells by rows.

    Returns each column's coefficient in each cell, and each cell's RSS, which is infinite where it has no value.
    """
    floors = [np.zeros(1), *(_RIDGE * (column**2 @ weights) for column in columns[1:])]
    coefficients = _coefficients(columns, y, weights, floors)
    fitted = sum(coefficient[:, None] * column for coefficient, column in zip(coefficients, columns))
    rss = (y - fitted) ** 2 @ weights
    return coefficients, np.where(np.isfinite(rss), rss, np.inf)
