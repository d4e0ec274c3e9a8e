"""Profile-likelihood limits of functions of a least-squares fit's parameters.

A limit is the extreme value of its target among all parameters whose RSS stays below a threshold. Each is reached by
Gauss-Newton steps along that contour (after Venzon and Moolgavkar 1988). All limits of a fit step together, so the
arrays here begin with two axes: the side (lower, upper) and the target.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask, Response

# From parameters (sides, targets, parameters) to each target's value at its own parameters, and its gradient.
Targets = Callable[[Floats], tuple[Floats, Floats]]
SIDES = np.array([[-1.0], [1.0]])

_MOST_STEPS = 40  # most limits settle in under ten
_TINY = 1e-300  # keeps a divisor above zero
_RIDGE = 1e-12  # relative: keeps the curvature invertible where two parameters trade off exactly
# Levenberg and Marquardt's damping: none to speak of until a step is refused, then at once enough to shorten the next.
_LEAST_DAMPING = 1e-10
_DAMPING_AFTER_REFUSAL = 0.3
_DAMPING_FALL = 4
_DAMPING_RISE = 8
# These are in units of the RSS's rise from its minimum to the threshold.
_ON_CONTOUR = 1e-3
_NEAR_CONTOUR = 1e-2  # close enough to show that a limit is open
_RSS_ROUNDING = 1e-9
# A walk has settled when a step gains less than this share of its distance from the estimate.
_SETTLED = 3e-4
_SETTLED_STEEPENING = 3e-3  # looser, as a slope that runs to infinity approaches its limit slowly
_STEEPENING = 1.4  # a step that adds this multiple of a slope to it is about as long as its reach allows


class _Point(NamedTuple):
    """Where each walk stands, with J the weighted Jacobian and r the weighted residuals."""

    params: Floats
    rss: Floats
    descent: Floats  # J'r
    curvature: Floats  # J'J
    value: Floats  # of the target
    gradient: Floats  # of the target

    def restore(self, earlier: "_Point", walks: Mask) -> None:
        if walks.any():
            for new, old in zip(self, earlier):
                new[walks] = old[walks]


class _Step(NamedTuple):
    change: Floats
    multiplier: Floats  # Lagrange's: how hard the target pulls against the RSS
    pull: Floats  # the target's outward gradient, without the parameters that a bound holds


@dataclass(frozen=True)
class Profile:
    """A fit, and the contour of its RSS on which the limits lie."""

    response: Response  # must broadcast over leading axes of the parameters
    y: Floats
    weights: Floats
    estimates: Floats  # the parameters at the minimum
    rss: float  # at the minimum
    rise: float  # from the minimum to the threshold: (t sigma)²
    reach: Callable[[Floats], Floats]  # how far each parameter may move in one step, from given parameters
    bounds: tuple[Floats, Floats] | None = None
    slopes: slice | None = None  # the parameters that are stepped in their reciprocals, and may run to infinity

    @cached_property
    def _root_weights(self) -> Floats:
        """They make the rise 1."""
        return np.sqrt(self.weights / self.rise)

    @cached_property
    def _threshold(self) -> float:
        return self.rss / self.rise + 1

    @cached_property
    def _identity(self) -> Floats:
        return np.eye(len(self.estimates))

    def _at(self, params: Floats, targets: Targets) -> _Point:
        fitted, jacobian = self.response(params)
        residuals = (self.y - fitted) * self._root_weights
        jacobian = jacobian * self._root_weights[:, None]
        transposed = np.swapaxes(jacobian, -1, -2)
        descent = (transposed @ residuals[..., None])[..., 0]
        return _Point(params, np.vecdot(residuals, residuals), descent, transposed @ jacobian, *targets(params))

    def _to_contour(self, rss: Floats, system: Floats, vectors: Floats) -> _Step:
        """The step to the target's extreme on the contour of the RSS's quadratic model.

        With A the system, and d and g the two `vectors` (descent and pull), it is inverse(A) (d + m g). The first part
        goes to the model's minimum, which lies `room` below the threshold. The second uses that up: m² g' inverse(A) g.
        """
        descent, pull = vectors[..., 0], vectors[..., 1]
        solved = np.linalg.solve(system, vectors)
        downhill, outward = solved[..., 0], solved[..., 1]
        room = np.maximum(self._threshold - rss + np.vecdot(descent, downhill), 0)
        multiplier = np.sqrt(room / np.maximum(np.vecdot(pull, outward), _TINY))
        return _Step(downhill + multiplier[..., None] * outward, multiplier, pull)

    def _step(self, point: _Point, damping: Floats) -> _Step:
        """Damped, within reach, and with any parameter held that stands at a bound and would cross it."""
        reach = self.reach(point.params)
        penalty = damping[..., None] / reach**2 + _TINY
        system = point.curvature * (1 + _RIDGE * self._identity) + self._identity * penalty[..., None]
        vectors = np.stack([point.descent, point.gradient * SIDES[..., None]], axis=-1)
        step = self._to_contour(point.rss, system, vectors)
        if self.bounds:
            held = self._crossing(point.params, step.change, *self.bounds)
            system = np.where(held[..., None] | held[..., None, :], self._identity, system)
            step = self._to_contour(point.rss, system, vectors * ~held[..., None])
            step = step._replace(pull=step.pull * ~self._crossing(point.params, step.change, *self.bounds))
        change = step.change / np.maximum(np.abs(step.change / reach).max(axis=-1, keepdims=True), 1)
        if self.slopes:
            # The contour of a steep curve is straight in 1 / b, and sharply bent in b.
            change[..., self.slopes] /= 1 - change[..., self.slopes] / point.params[..., self.slopes]
        return _Step(change, step.multiplier, step.pull)

    @staticmethod
    def _crossing(params: Floats, change: Floats, lower: Floats, upper: Floats) -> Mask:
        return ((params <= lower) & (change < 0)) | ((params >= upper) & (change > 0))

    def _has_settled(self, point: _Point, step: _Step, trial: _Point, distance: Floats) -> Mask:
        """A walk ends on the contour or, inside it, at a bound or where the curve steepens into a step."""
        slopes = self.slopes or slice(0)
        steepening = (step.change[..., slopes] / point.params[..., slopes] > _STEEPENING).any(axis=-1)
        blocked = (point.rss < self._threshold) & (steepening | ~step.pull.any(axis=-1))
        tolerance = np.where(steepening, _SETTLED_STEEPENING, _SETTLED) * np.abs(distance)
        still = (np.abs(trial.value - point.value) <= tolerance) & (np.abs(trial.rss - point.rss) < _ON_CONTOUR)
        return still & (blocked | (np.abs(point.rss - self._threshold) < _ON_CONTOUR))

    def limits(self, targets: Targets, start: Floats, open_at: Floats) -> Floats:
        """Lower and upper limits as two rows, walking from the parameters `start`.

        A limit is infinite if it lies beyond its `open_at` from the estimate, and NaN if its walk did not settle.
        """
        shape = (2, len(open_at))
        estimates = targets(np.broadcast_to(self.estimates, (*shape, len(start))))[0]
        point = self._at(np.broadcast_to(start, (*shape, len(start))), targets)
        limits: Floats = np.full(shape, np.nan)
        damping: Floats = np.full(shape, _LEAST_DAMPING)
        walking = np.isfinite(estimates) & np.isfinite(point.value)
        for _ in range(_MOST_STEPS):
            step = self._step(point, damping)
            params = point.params + step.change
            trial = self._at(np.clip(params, *self.bounds) if self.bounds else params, targets)
            distance = SIDES * (point.value - estimates)
            settled = walking & self._has_settled(point, step, trial, distance)
            unbounded = walking & (distance > open_at) & (point.rss < self._threshold + _NEAR_CONTOUR)
            limits = np.where(unbounded, SIDES * np.inf, np.where(settled, trial.value, limits))
            walking &= ~(settled | unbounded)
            if not walking.any():
                break
            accepted = walking & _improves(point, step, trial)
            damping = np.where(
                accepted,
                np.maximum(damping / _DAMPING_FALL, _LEAST_DAMPING),
                np.maximum(damping * _DAMPING_RISE, _DAMPING_AFTER_REFUSAL),
            )
            trial.restore(point, ~accepted)
            point = trial
        return limits


def _improves(point: _Point, step: _Step, trial: _Point) -> Mask:
    """Whether a step lowers the Lagrangian, RSS - 2 m target, and ends where the curve has a gradient."""
    gain = SIDES * (trial.value - point.value)
    lower = trial.rss - point.rss < 2 * step.multiplier * gain + _RSS_ROUNDING
    return lower & np.isfinite(trial.curvature.sum(axis=(-1, -2)))
