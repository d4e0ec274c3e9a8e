"""Curves as functions of their nonlinear parameters alone, the linear ones being solved for (Golub and Pereyra 1973).

Where data cover one limb of a curve, its location and its far plateau run off together along a curved valley of the
RSS. An ordinary solver crawls there, and this makes the valley straight.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.elimination import solve_holding, solve_positive
from fitbook.numerics.squares import Reach, Squares

_ROUNDING = 1e-12  # of a column's length
_MOST_HELD = 8  # parameters that are held at their reach one by one; any further ones are just cut short


class Point(NamedTuple):
    """r is the residuals, and J the Jacobian of the nonlinear parameters less what the linear ones make up for."""

    params: Floats
    rss: Floats
    descent: Floats  # J'r
    curvature: Floats  # J'J


class _Regression:
    """On the columns that the linear parameters multiply, which do not depend on those parameters."""

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self.inverse = solve_positive(columns @ columns.mT, columns)

    def __call__(self, targets: Floats) -> tuple[Floats, Floats]:
        """The coefficients and the residuals. The second pass restores the digits that normal equations lose."""
        coefficients = targets @ self.inverse.mT
        targets = targets - coefficients @ self.columns
        correction = targets @ self.inverse.mT
        return coefficients + correction, targets - correction @ self.columns

    def beyond(self, targets: Floats) -> Floats:
        """The residuals, and 0 where they are only rounding error: a step along those would lead anywhere."""
        residuals = self(targets)[1]
        is_real = np.vecdot(residuals, residuals) > _ROUNDING**2 * np.vecdot(targets, targets)
        return residuals * is_real[..., None]


def _solve_linear(squares: Squares, params: Floats, linear: Mask) -> tuple[Floats, _Regression]:
    params = np.where(linear, 0.0, params)
    residuals, derivatives = squares.at(params)
    regression = _Regression(derivatives.compress(linear, axis=1))
    params[:, linear] = regression(residuals[:, None])[0][:, 0]
    return params, regression


def with_linear_solved(squares: Squares, params: Floats, linear: Mask) -> Floats:
    """The best parameters, with those that are not `linear` as they are."""
    return _solve_linear(squares, params, linear)[0] if linear.any() else params


@dataclass(frozen=True)
class Projected:
    squares: Squares
    reach: Reach
    lower: Floats
    upper: Floats
    linear: Mask

    def take(self, curves: Integers) -> Projected:
        return replace(self, squares=self.squares.take(curves), reach=self.reach.take(curves))

    def at(self, params: Floats) -> Point:
        params = np.minimum(np.maximum(params, self.lower), self.upper)
        if self.linear.any():
            params, regression = _solve_linear(self.squares, params, self.linear)
            residuals, derivatives = self.squares.at(params)
            derivatives = regression.beyond(derivatives.compress(~self.linear, axis=1))
        else:
            residuals, derivatives = self.squares.at(params)
        rss = self.squares.rss(residuals)
        descent = np.vecdot(derivatives, residuals[:, None])
        return Point(params, np.where(np.isfinite(rss), rss, np.inf), descent, derivatives @ derivatives.mT)

    def step(self, point: Point, penalties: Floats) -> tuple[Floats, Mask]:
        """Gauss-Newton's, and whether it was cut short.

        A parameter that would pass its reach or its bound is held there, and the others are solved for again.
        """
        params = point.params[:, ~self.linear]
        reach = self.reach.at(point.params)[:, ~self.linear]
        lowest = np.maximum(-reach, self.lower[~self.linear] - params)
        highest = np.minimum(reach, self.upper[~self.linear] - params)
        system = point.curvature + penalties[..., None] * np.eye(params.shape[1])
        held = np.where(point.descent < 0, lowest, highest) == 0
        step: Floats = np.zeros(params.shape)
        for _ in range(_MOST_HELD):
            step = solve_holding(system, point.descent[..., None], held, step[..., None])[..., 0]
            allowed = np.minimum(np.maximum(step, lowest), highest)
            excess = np.where(step == allowed, 0, np.abs(step / allowed))
            step = allowed
            if not (excess > 0).any():
                break
            held |= (excess > 0) & (excess == excess.max(axis=1, keepdims=True))
        return step, (np.abs(step) == reach).any(axis=1)

    def moved(self, point: Point, step: Floats) -> Point:
        change = np.zeros(point.params.shape)
        change[:, ~self.linear] = step
        params = point.params + change
        # A step to a bound must end on it exactly, whatever the rounding.
        for bound in (self.lower, self.upper):
            params = np.where(change == bound - point.params, bound, params)
        return self.at(params)
