"""Profile-likelihood limits of functions of the parameters of least-squares fits.

A limit is the extreme value of its target among all parameters whose RSS stays below a threshold. Each is reached by
Gauss-Newton steps along that contour (after Venzon and Moolgavkar 1988). The walks to all limits of a stack of fits
step together, and each array here has a row for each walk that has not ended.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.elimination import solve_holding, solve_positive
from fitbook.numerics.rows import rows_of
from fitbook.numerics.squares import Reach, Squares

# From rows of parameters, and the number of a target for each, to that target's value and its gradient.
Targets = Callable[[Floats, Integers], tuple[Floats, Floats]]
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
_OVERTAKEN = 2e-2  # likewise, by another walk
_STEEPENING = 1.4  # a step that adds this multiple of a slope to it is about as long as its reach allows


class Walked(NamedTuple):
    """Fits by sides (lower, upper) by targets."""

    limits: Floats  # NaN where a walk did not settle
    reached: Floats  # the true limit lies at least this far out


class _Goal(NamedTuple):
    """What a walk looks for."""

    place: Integers  # among all the limits
    target: Integers
    side: Floats  # -1 for the lower limit, and 1 for the upper
    estimate: Floats
    open_at: Floats
    threshold: Floats


class _Point(NamedTuple):
    """Where a walk stands, with J the weighted Jacobian and r the weighted residuals."""

    params: Floats
    rss: Floats
    descent: Floats  # J'r
    curvature: Floats  # J'J
    value: Floats  # of the target
    gradient: Floats  # of the target


class _Step(NamedTuple):
    change: Floats
    multiplier: Floats  # Lagrange's: how hard the target pulls against the RSS
    at_bound: Mask  # whether bounds hold every parameter that would move the target


def _quadratic(squares: Squares, params: Floats) -> tuple[Floats, Floats, Floats]:
    """The RSS, the descent and the curvature."""
    residuals, derivatives = squares.at(params)
    return squares.rss(residuals), (derivatives @ residuals[..., None])[..., 0], derivatives @ derivatives.mT


def _to_contour(below: Floats, vectors: Floats, solved: Floats) -> tuple[Floats, Floats]:
    """The step to the target's extreme on the contour of the RSS's quadratic model, and its multiplier m.

    With A the system, and d and g the two `vectors` (descent and pull), it is inverse(A) (d + m g). The first part
    goes to the model's minimum, which lies `room` below the threshold. The second uses that up: m² g' inverse(A) g.
    """
    gain, spread = np.einsum("wpv,wpv->vw", vectors, solved)
    room = np.maximum(below + gain, 0)
    multiplier = np.sqrt(room / np.maximum(spread, _TINY))
    return solved[..., 0] + multiplier[:, None] * solved[..., 1], multiplier


def _crossing(params: Floats, change: Floats, lower: Floats, upper: Floats) -> Mask:
    return ((params <= lower) & (change < 0)) | ((params >= upper) & (change > 0))


@dataclass(frozen=True)
class Profile:
    squares: Squares  # in units of each fit's rise from its least RSS to the threshold: (t sigma)²
    reach: Reach
    targets: Targets
    bounds: tuple[Floats, Floats] | None = None
    slopes: slice | None = None  # the parameters that are stepped in their reciprocals, and may run to infinity

    def _take(self, index: Integers) -> Profile:
        return replace(self, squares=self.squares.take(index), reach=self.reach.take(index))

    def _step(self, goal: _Goal, point: _Point, damping: Floats) -> _Step:
        """Damped, within reach, and with any parameter held that stands at a bound and would cross it."""
        reach = self.reach.at(point.params)
        system = point.curvature.copy()
        diagonal = np.einsum("wpp->wp", system)
        diagonal += _RIDGE * diagonal + damping[:, None] / reach**2
        pull = point.gradient * goal.side[:, None]
        vectors = np.stack([point.descent, pull], axis=-1)
        change, multiplier = _to_contour(goal.threshold - point.rss, vectors, solve_positive(system, vectors))
        if self.bounds:
            held = _crossing(point.params, change, *self.bounds)
            change, multiplier = _to_contour(goal.threshold - point.rss, vectors, solve_holding(system, vectors, held))
            pull = pull * ~(held | _crossing(point.params, change, *self.bounds))
        change /= np.maximum(np.maximum.reduce(np.abs(change / reach).T.copy()), 1)[:, None]
        if self.slopes:
            # The contour of a steep curve is straight in 1 / b, and sharply bent in b.
            change[:, self.slopes] /= 1 - change[:, self.slopes] / point.params[:, self.slopes]
        return _Step(change, multiplier, np.vecdot(pull, pull) == 0)

    def _has_settled(self, goal: _Goal, point: _Point, step: _Step, trial: _Point) -> Mask:
        """A walk ends on the contour or, inside it, at a bound or where the curve steepens into a step."""
        slopes = self.slopes or slice(0)
        steepening = (step.change[:, slopes] / point.params[:, slopes] > _STEEPENING).any(axis=1)
        blocked = (point.rss < goal.threshold) & (steepening | step.at_bound)
        tolerance = np.where(steepening, _SETTLED_STEEPENING, _SETTLED) * np.abs(point.value - goal.estimate)
        still = (np.abs(trial.value - point.value) <= tolerance) & (np.abs(trial.rss - point.rss) < _ON_CONTOUR)
        return still & (blocked | (np.abs(point.rss - goal.threshold) < _ON_CONTOUR))

    def _walk(self, goal: _Goal, point: _Point, limits: Floats, ends: Floats) -> None:
        """Fills in each walk's limit, and its last parameters within the contour."""
        profile = self
        damping: Floats = np.full(len(goal.place), _LEAST_DAMPING)
        for _ in range(_MOST_STEPS):
            step = profile._step(goal, point, damping)
            params = np.clip(point.params + step.change, *self.bounds) if self.bounds else point.params + step.change
            trial = _Point(params, *_quadratic(profile.squares, params), *self.targets(params, goal.target))
            settled = self._has_settled(goal, point, step, trial)
            distance = goal.side * (point.value - goal.estimate)
            inside = point.rss < goal.threshold + _NEAR_CONTOUR
            ends[goal.place[inside]] = point.params[inside]
            unbounded = inside & (distance > goal.open_at)
            limits[goal.place] = np.where(unbounded, goal.side * np.inf, np.where(settled, trial.value, np.nan))
            accepted = _improves(goal, point, step, trial)
            damping = np.where(
                accepted,
                np.maximum(damping / _DAMPING_FALL, _LEAST_DAMPING),
                np.maximum(damping * _DAMPING_RISE, _DAMPING_AFTER_REFUSAL),
            )
            refused = np.flatnonzero(~accepted)
            for new, old in zip(trial, point):
                new[refused] = old[refused]
            point = trial
            walking = np.flatnonzero(~(settled | unbounded))
            if not len(walking):
                break
            if len(walking) < len(settled):
                profile = profile._take(walking)
                goal = rows_of(goal, walking)
                point = rows_of(point, walking)
                damping = damping[walking]

    def _walk_from(self, fits: Integers, goal: _Goal, params: Floats, limits: Floats, ends: Floats) -> None:
        profile = self._take(fits)
        point = _Point(params, *_quadratic(profile.squares, params), *self.targets(params, goal.target))
        profile._walk(goal, point, limits, ends)

    def _furthest(self, ends: Floats) -> tuple[Floats, Floats]:
        """Of each fit's ends: for each side and target, the most extreme value, and the end that has it."""
        fits, walks, size = ends.shape
        count = walks // 2
        everywhere = ends.reshape(-1, size).repeat(count, axis=0)
        values = self.targets(everywhere, np.tile(np.arange(count), fits * walks))[0].reshape(fits, 1, walks, count)
        outward = np.where(np.isnan(values), -np.inf, values * SIDES[..., None])
        best = outward.argmax(axis=2).reshape(fits, walks)
        return (outward.max(axis=2) * SIDES).ravel(), ends[np.arange(fits)[:, None], best].reshape(-1, size)

    def limits(self, starts: Floats, least_rss: Floats, open_at: Floats) -> Walked:
        """Walking from each fit's parameters in `starts`.

        A limit is infinite if it lies beyond its `open_at` (fits by targets) from its value at the start.
        """
        shape = (len(starts), 2, open_at.shape[1])
        fit, side, target = np.indices(shape).reshape(3, -1)
        params = starts[fit]
        value = self.targets(params, target)[0]
        goal = _Goal(np.arange(len(fit)), target, SIDES[side, 0], value, open_at[fit, target], least_rss[fit] + 1)
        limits: Floats = np.full(len(fit), np.nan)
        ends: Floats = np.full(params.shape, np.nan)
        defined = np.flatnonzero(np.isfinite(value))
        self._walk_from(fit[defined], rows_of(goal, defined), params[defined], limits, ends)
        # The contour can fork. Where another walk has ended beyond a limit, its own took the shorter branch.
        reached, params = self._furthest(ends.reshape(len(starts), -1, starts.shape[1]))
        again = np.flatnonzero(goal.side * (reached - limits) > _OVERTAKEN * np.abs(limits - value))
        if len(again):
            self._walk_from(fit[again], rows_of(goal, again), params[again], limits, ends)
        reached = np.where(goal.side * (reached - value) > goal.open_at, goal.side * np.inf, reached)
        return Walked(limits.reshape(shape), reached.reshape(shape))


def _improves(goal: _Goal, point: _Point, step: _Step, trial: _Point) -> Mask:
    """Whether a step lowers the Lagrangian, RSS - 2 m target, and ends where the curve has a gradient."""
    gain = goal.side * (trial.value - point.value)
    lower = trial.rss - point.rss < 2 * step.multiplier * gain + _RSS_ROUNDING
    return lower & np.isfinite(np.einsum("wpp->w", trial.curvature))
