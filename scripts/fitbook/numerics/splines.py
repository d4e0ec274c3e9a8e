"""Natural cubic splines, with the knots and the basis of R's splines::ns."""

from functools import lru_cache
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.numerics.quantiles import quantiles

_DEGREE = 3


def spline_knots(x: Floats, df: int) -> tuple[float, ...]:
    """The two ends, and df - 1 quantiles between. As in R, those that fall on an end move an eighth of a gap in."""
    knots = quantiles(x, np.linspace(0, 1, df + 1).tolist())
    low, high = knots[0], knots[-1]
    inner = knots[1:-1]
    inner[inner == low] += (knots[knots > low].min(initial=high) - low) / 8
    inner[inner == high] -= (high - knots[knots < high].max(initial=low)) / 8
    return tuple(knots.tolist())


@lru_cache(maxsize=32)
def _basis(knots: tuple[float, ...]) -> Any:
    """The B-splines but the first, combined so that the second derivative is zero at both ends."""
    from scipy.interpolate import BSpline

    padded = np.pad(knots, _DEGREE, mode="edge")
    b_splines = np.eye(len(knots) + _DEGREE - 1)[:, 1:]
    curvature = BSpline(padded, b_splines, _DEGREE)([knots[0], knots[-1]], 2)
    rotation = np.linalg.qr(curvature.T, mode="complete")[0]
    return BSpline(padded, b_splines @ rotation[:, 2:], _DEGREE)


def natural_spline(x: Floats, knots: tuple[float, ...]) -> Floats:
    """A column for each degree of freedom, along a new last axis. Beyond the ends each goes on as a straight line.

    The same term carries the derivative of a complex step in x.
    """
    basis = _basis(knots)
    inside = np.clip(np.real(x), knots[0], knots[-1])
    return basis(inside) + np.asarray(x - inside)[..., None] * basis(inside, 1)
