"""Normal regression where some responses are only bounds, as survival's survreg with dist = "gaussian".

With z = (y - x b) / sigma, a measured row adds log(phi(z) / sigma) to the log-likelihood, a row below its bound
log Phi(z), and one above it log Phi(-z). In b / sigma and 1 / sigma that sum is concave (Olsen 1978), so Newton's
method with step halving reaches the maximum from any start.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers
from fitbook.numerics.least_squares import triangle

_MOST_STEPS = 100
_MOST_HALVINGS = 40
_CONVERGED = 1e-13  # the rise in the log-likelihood that a further step promises
_RIDGE = 1e-8  # keeps the curvature invertible as a coefficient runs off
_FARTHEST = 12  # in sigmas: a likelihood that is still flat this far out has no limit there
_FLAT = 1e-6
_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Censored(NamedTuple):
    coefficients: Floats
    sigma: float
    root: Floats  # times its transpose: the coefficients' covariance, allowing for the error in sigma
    log_likelihood: float
    z: Floats


def log_likelihood(z: Floats, sides: Integers, sigma: float) -> float:
    """`sides` is -1 for a row below its bound, 1 for one above, and 0 for a measured one."""
    measured = -(z**2) / 2 - _LOG_ROOT_TWO_PI - np.log(sigma)
    return float(np.sum(np.where(sides == 0, measured, scipy.special.log_ndtr(-sides * z))))


def expected_errors(z: Floats, sides: Integers) -> tuple[Floats, Floats]:
    """The mean of each standardized error given what is known of it, and the share of a row's information it has.

    For a bound these are the inverse Mills ratio m, with its sign, and m (m - z).
    """
    mean = np.where(sides == 0, z, sides * np.sqrt(2 / np.pi) / scipy.special.erfcx(sides * z / np.sqrt(2)))
    return mean, np.where(sides == 0, 1, np.clip(mean * (mean - z), 0, 1))


def fit_censored(fixed: Floats, y: Floats, sides: Integers) -> Censored:
    """For columns of about unit length. A coefficient that runs to infinity is left far along its way."""
    start = np.linalg.lstsq(fixed, y)[0]
    unit = float(np.sqrt(np.mean((y - fixed @ start) ** 2)))
    columns = np.column_stack([-fixed, (y - fixed @ start) / unit])  # z = columns @ params
    last = np.eye(columns.shape[1])[-1]
    measured = np.sum(sides == 0)
    ridge = _RIDGE * np.eye(len(last))

    def value(params: Floats) -> float:
        return log_likelihood(columns @ params, sides, unit / params[-1]) if params[-1] > 0 else -np.inf

    params = last
    reached = value(params)
    for _ in range(_MOST_STEPS):
        mean, information = expected_errors(columns @ params, sides)
        score = measured / params[-1] * last - mean @ columns
        rows = np.vstack([columns * np.sqrt(information)[:, None], np.sqrt(measured) / params[-1] * last, ridge])
        root = np.linalg.inv(triangle(rows))
        step = root @ (score @ root)
        if not score @ step > _CONVERGED:
            break
        for _ in range(_MOST_HALVINGS):
            if (ahead := value(params + step)) >= reached - _CONVERGED:
                params = params + step
                reached = ahead
                break
            step = step / 2
    sigma = unit / params[-1]
    to_coefficients = sigma * np.column_stack([np.eye(len(start)), -params[:-1] / params[-1]])
    return Censored(start + sigma * params[:-1], float(sigma), to_coefficients @ root, reached, columns @ params)


class CensoredProfile:
    """Likelihood ratios of linear functions of the coefficients, with sigma estimated again each time."""

    def __init__(self, fixed: Floats, y: Floats, sides: Integers, best: Censored) -> None:
        self.fixed = fixed
        self.y = y
        self.sides = sides
        self.best = best

    def rise(self, function: Floats, value: float) -> float:
        """Twice the log-likelihood that is lost where the function has this value."""
        others = self.fixed @ scipy.linalg.null_space(function[None])
        held = self.fixed @ function * value / (function @ function)
        return max(2 * (self.best.log_likelihood - fit_censored(others, self.y - held, self.sides).log_likelihood), 0)

    def upper_limit(self, function: Floats, critical: float, runs_off: bool) -> float:
        """Where the root of the rise is `critical`, within a bracket that is found by doubling."""
        estimate = float(function @ self.best.coefficients)
        inside = estimate
        unit = self.best.sigma * float(np.linalg.norm(function) / np.abs(self.fixed).max())
        if runs_off and self.rise(function, inside + _FARTHEST * unit) < _FLAT:
            return np.inf
        stride = unit if runs_off else 1.3 * critical * float(np.linalg.norm(function @ self.best.root))

        @cache  # the root finder asks again for the ends of its bracket
        def miss(value: float) -> float:
            if value == estimate and not runs_off:
                return -critical
            return float(np.sqrt(self.rise(function, value))) - critical

        for _ in range(_MOST_HALVINGS):
            if miss(inside + stride) > 0:
                return float(scipy.optimize.brentq(miss, inside, inside + stride, xtol=1e-7 * stride))
            inside += stride
            stride *= 2
        return np.inf
