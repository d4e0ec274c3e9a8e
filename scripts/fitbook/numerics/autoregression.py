"""Regression with AR(1) errors, as nlme's gls with corAR1: rows k apart have the correlation phi^k."""

from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.numerics import newton
from fitbook.numerics.gls import Unexplained, Whitened
from fitbook.numerics.least_squares import triangle, triangles

_STARTS = np.linspace(-3, 3, 13)  # of atanh(phi)
_FARTHEST = 7.0  # phi = 0.999998: the REML criterion of a random walk can fall all the way to 1
_CONVERGED = 1e-11


class Autoregression(NamedTuple):
    phi: float
    whitened: Whitened
    error: float  # of atanh(phi); infinite if phi has run to 1 or -1
    changes: Floats  # of the coefficients' covariance, as `satterthwaite` takes them


def innovations(values: Floats, phi: Floats | float) -> Floats:
    """Prais and Winsten's transformation W, which leaves the rows independent and of the same variance.

    The rows lie along the last axis. `phi` may differ for each pair of neighbours.
    """
    later = (values[..., 1:] - phi * values[..., :-1]) / np.sqrt(1 - phi**2)
    return np.concatenate([values[..., :1], later], axis=-1)


def interpolation(fixed: Floats, y: Floats, phi: Floats | float) -> Unexplained:
    """Each row against what its neighbours and the regression expect of it.

    That is W' times the residuals of W y on W X, over the lengths of W's columns. One wrong reading stands out alone
    here, whereas it would disturb two innovations.
    """
    own = np.append(1, np.ones(len(y) - 1) / np.sqrt(1 - phi**2))
    following = np.append(-phi * own[1:], 0)

    def transposed(values: Floats) -> Floats:
        return (own * values + following * np.roll(values, -1, axis=-1)) / np.hypot(own, following)

    basis = scipy.linalg.orth(innovations(fixed.T, phi).T)
    whitened = innovations(y, phi)
    whitened -= basis @ (whitened @ basis)
    return Unexplained(transposed(whitened), np.sum(transposed(basis.T) ** 2, axis=0), float(whitened @ whitened))


def fit_autoregression(fixed: Floats, y: Floats, restricted: bool = True) -> Autoregression:
    columns = np.column_stack([fixed, y])
    # One rotation of each row beside the one before it serves for every phi.
    current, before = np.hsplit(triangle(np.hstack([columns[1:], columns[:-1]])), 2)

    def whitened(angles: Floats) -> Whitened:
        angles = np.clip(angles, -_FARTHEST, _FARTHEST)
        later = np.cosh(angles)[..., None, None] * current - np.sinh(angles)[..., None, None] * before
        first = np.broadcast_to(columns[:1], (*angles.shape, *columns[:1].shape))
        upper = triangles(np.concatenate([first, later], axis=-2))
        return Whitened(-2 * (len(y) - 1) * np.log(np.cosh(angles)), upper, len(y), restricted)

    start = _STARTS[np.argmin(whitened(_STARTS).criterion())]
    found = newton.minimise(lambda points, _: whitened(points[..., 0]).criterion(), np.array([[start]]), _CONVERGED)
    angle = np.clip(found.points[0, 0], -_FARTHEST, _FARTHEST)
    nearby = whitened(angle + newton.stencil(1)[:, 0])
    curvature = newton.differences(nearby.criterion(), 1).hessian[0, 0]
    inside = abs(angle) < _FARTHEST - newton.STEP and curvature > 0
    error = float(np.sqrt(2 / curvature)) if inside else np.inf
    centre, above, below = nearby.covariance
    changes = [centre * np.sqrt(2 / nearby.df), (above - below) / (2 * newton.STEP) * (error if inside else 0)]
    return Autoregression(float(np.tanh(angle)), whitened(angle), error, np.array(changes))
