"""Regression with AR(1) errors, as nlme's gls with corAR1: rows k apart have the correlation phi^k."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.numerics import newton
from fitbook.numerics.gls import Whitened
from fitbook.numerics.least_squares import triangle

_STARTS = np.linspace(-3, 3, 13)  # of atanh(phi)
_FARTHEST = 7.0  # phi = 0.999998: the REML criterion of a random walk can fall all the way to 1
_CONVERGED = 1e-11


class Autoregression(NamedTuple):
    phi: float
    whitened: Whitened
    error: float  # of atanh(phi); infinite if phi has run to 1 or -1


def innovations(values: Floats, phi: float) -> Floats:
    """Prais and Winsten's transformation of the rows, which leaves them independent and of the same variance."""
    return np.concatenate([values[:1], (values[1:] - phi * values[:-1]) / np.sqrt(1 - phi**2)])


def innovations_transposed(values: Floats, phi: float) -> Floats:
    """The transpose of that transformation, times `values`."""
    scaled = values[1:] / np.sqrt(1 - phi**2)
    result = np.concatenate([values[:1], scaled])
    result[:-1] -= phi * scaled
    return result


def fit_autoregression(fixed: Floats, y: Floats, restricted: bool = True) -> Autoregression:
    columns = np.column_stack([fixed, y])
    # One rotation of each row beside the one before it serves for every phi.
    current, before = np.hsplit(triangle(np.hstack([columns[1:], columns[:-1]])), 2)

    def whitened(angles: Floats) -> Whitened:
        angles = np.clip(angles, -_FARTHEST, _FARTHEST)
        later = np.cosh(angles)[..., None, None] * current - np.sinh(angles)[..., None, None] * before
        first = np.broadcast_to(columns[:1], (*angles.shape, *columns[:1].shape))
        upper = np.asarray(np.linalg.qr(np.concatenate([first, later], axis=-2), mode="r"))
        return Whitened(-2 * (len(y) - 1) * np.log(np.cosh(angles)), upper, len(y), restricted)

    start = _STARTS[np.argmin(whitened(_STARTS).criterion())]
    found = newton.minimise(lambda points, _: whitened(points[..., 0]).criterion(), np.array([[start]]), _CONVERGED)
    angle = np.clip(found.points[0, 0], -_FARTHEST, _FARTHEST)
    curvature = newton.differences(whitened(angle + newton.stencil(1)[:, 0]).criterion(), 1).hessian[0, 0]
    inside = abs(angle) < _FARTHEST - newton.STEP and curvature > 0
    return Autoregression(float(np.tanh(angle)), whitened(angle), float(np.sqrt(2 / curvature)) if inside else np.inf)
