"""Likelihood ratios and profile limits of linear functions of a generalized linear model's coefficients.

The deviance is convex, so each restricted fit is a Newton descent, and each limit is one root. All are found together:
the arrays have a row for each function.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask

_MOST_STEPS = 80
_SETTLED = 1e-9  # in the deviance
_ON_CONTOUR = 1e-4  # in its root: the Newton step from there is far closer
_RIDGE = 1e-13  # relative: keeps the curvature invertible as an estimate runs off
_REACH = 3.0  # of one step in the coefficients, which are on the scale of the link
_OPEN = 12.0  # on that scale: a likelihood that is still flat this far out has no limit there


class Local(NamedTuple):
    """At a stack of linear predictors."""

    deviance: Floats
    score: Floats  # of each row
    weight: Floats


class Restricted(NamedTuple):
    rise: Floats  # of the deviance over its minimum
    slope: Floats  # of that rise, by the function's value


@dataclass(frozen=True)
class GlmProfile:
    matrix: Floats  # of full rank, with entries of about 1
    local: Callable[[Floats], Local]
    estimates: Floats  # at the minimum, or far along the way to one at infinity
    start: Floats  # the same or, if they run off, moderate ones
    # The deviance that the distribution's own parameters win back at these linear predictors.
    regained: Callable[[Floats], Floats] | None = None

    @cached_property
    def _minimum(self) -> float:
        return float(self.local(self.matrix @ self.estimates).deviance)

    def _curvature(self, weight: Floats) -> Floats:
        curvature = (self.matrix.T * weight[..., None, :]) @ self.matrix
        size = np.trace(curvature, axis1=-2, axis2=-1)[..., None, None]
        return curvature + (_RIDGE * size + 1e-300) * np.eye(len(self.start))

    @cached_property
    def _covariance(self) -> Floats:
        return np.linalg.inv(self._curvature(self.local(self.matrix @ self.start).weight))

    def restricted(self, functions: Floats, values: Floats) -> Restricted:
        """The best fits in which each function has its value: Newton's steps with a Lagrange multiplier."""
        along = functions @ self._covariance
        params = self.start + along * ((values - functions @ self.start) / np.vecdot(along, functions))[:, None]
        point = self.local(params @ self.matrix.T)
        length = np.ones(len(values))
        for _ in range(_MOST_STEPS):
            score = point.score @ self.matrix
            solved = np.linalg.solve(self._curvature(point.weight), np.stack([score, functions], axis=-1))
            multiplier = -np.vecdot(functions, solved[..., 0]) / np.vecdot(functions, solved[..., 1])
            step = solved[..., 0] + multiplier[:, None] * solved[..., 1]
            if not (length * np.vecdot(step, score) > _SETTLED * (1 + point.deviance)).any():
                break
            reach = _REACH + np.abs(params).max(axis=1) / 2
            trial = params + step * (length / np.maximum(np.abs(step).max(axis=1) / reach, 1))[:, None]
            moved = self.local(trial @ self.matrix.T)
            better = moved.deviance <= point.deviance
            params[better] = trial[better]
            for old, new in zip(point, moved):
                old[better] = new[better]
            length = np.where(better, 1, length / 4)
        regained = self.regained(params @ self.matrix.T) if self.regained else 0
        return Restricted(np.maximum(point.deviance - regained - self._minimum, 0), 2 * multiplier)

    def limits(self, functions: Floats, root_rise: Floats | float, runs_off: Mask) -> Floats:
        """Lower and upper limits as two rows: where the deviance has risen by the square of `root_rise`.

        By Newton's method on the root of the rise, which is nearly straight, within a bracket. NaN if unsettled.
        """
        side = np.repeat([-1.0, 1.0], len(functions))
        outward = np.tile(functions, (2, 1)) * side[:, None]  # every limit is an upper one of these
        root_rise = np.tile(np.broadcast_to(root_rise, len(functions)), 2)
        may_be_open = np.tile(runs_off, 2)
        inside = outward @ self.estimates
        outside = np.full(len(side), np.inf)
        stride = _OPEN * np.linalg.norm(outward, axis=1)
        wald = inside + root_rise * np.sqrt(np.vecdot(outward @ self._covariance, outward))
        values = np.where(
            may_be_open, np.maximum(inside, outward @ self.start) + stride, np.minimum(wald, inside + stride)
        )
        limits = np.full(len(side), np.nan)
        going = np.arange(len(side))
        for _ in range(_MOST_STEPS):
            value = values[going]
            rise, slope = self.restricted(outward[going], value)
            miss = np.sqrt(rise) - root_rise[going]
            newton = value - miss * 2 * np.sqrt(rise) / slope
            inside[going] = np.where(miss < 0, value, inside[going])
            outside[going] = np.where(miss < 0, outside[going], value)
            halfway = np.minimum((inside[going] + outside[going]) / 2, value + stride[going])
            bracketed = (inside[going] < newton) & (newton < np.minimum(outside[going], value + stride[going]))
            values[going] = np.where(bracketed, newton, halfway)
            is_open = may_be_open[going] & np.isinf(outside[going]) & (rise < _ON_CONTOUR)
            settled = np.abs(miss) < _ON_CONTOUR
            limits[going] = np.select([is_open, settled], [np.inf, newton], np.nan)
            going = going[~(is_open | settled)]
            if not len(going):
                break
        return (limits * side).reshape(2, -1)
