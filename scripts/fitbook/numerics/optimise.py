"""Nonlinear least squares for a stack of curves, by Levenberg and Marquardt's method. Each goes its own way.

The parameters in which a curve is linear are solved for at every step (Golub and Pereyra's variable projection).
Where data cover one limb of a curve, its location and its far plateau run off together along a curved valley of the
RSS. An ordinary solver crawls there, and this makes the valley straight.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.elimination import solve_holding, solve_positive
from fitbook.numerics.pooling import Pooled
from fitbook.numerics.rows import rows_of
from fitbook.numerics.squares import Function, Reach, Squares

_MOST_STEPS = 100
_MOST_ROUGH_STEPS = 500
_SPAN = 40  # steps, over which a search's pace is judged
_MOST_HELD = 8  # parameters that are held at their reach one by one; any further ones are just cut short
# These are shares of the RSS.
TIED = 1e-11
_SETTLED = 1e-12  # a step that gains less ends the search
_SETTLED_IN_VALLEY = 1e-10  # looser, since the end of a valley can lie at infinity
# With the largest response as the unit, the RSS has a rounding error of about this times its root, and this more.
_ROUNDING = 1e-13
_EXACT_RSS = 1e-28
# Of the gain that a step promised: with more the damping falls, and with less it rises.
_GOOD_GAIN = 0.75
_POOR_GAIN = 0.25
_DAMPING_FALL = 4
_MEMORY = 0.3  # of an earlier curvature: with all of it, a slope that runs to infinity would crawl
_CORRECTING = 30  # times the damping that would halve a step
_SHORTENING_AFTER_REFUSAL = 3  # the next step is shorter by this multiple of itself


class Starts(NamedTuple):
    """With a row for each search. A sample can have several, of which only the best matters."""

    samples: Integers
    params: Floats
    reach: Reach
    # Starts that may be far off come with the damping of their first step. They get more steps, and are polished.
    dampings: Floats | None = None


class Optima(NamedTuple):
    rss: Floats  # infinite where the curve has no value
    params: Floats


class _Point(NamedTuple):
    """r is the residuals, and J the Jacobian of the nonlinear parameters less what the linear ones make up for."""

    params: Floats
    rss: Floats
    descent: Floats  # J'r
    curvature: Floats  # J'J


class _Search(NamedTuple):
    """What is remembered of each curve from step to step."""

    place: Integers  # in the stack
    damping: Floats
    sizes: Floats  # each parameter's greatest curvature of late, by which it is damped (after Moré 1978)
    last_promise: Floats  # while it is being polished; NaN before that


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
class _Problem:
    squares: Squares
    reach: Reach
    lower: Floats
    upper: Floats
    linear: Mask

    def take(self, curves: Integers) -> _Problem:
        return replace(self, squares=self.squares.take(curves), reach=self.reach.take(curves))

    def at(self, params: Floats) -> _Point:
        params = np.minimum(np.maximum(params, self.lower), self.upper)
        if self.linear.any():
            params, regression = _solve_linear(self.squares, params, self.linear)
            residuals, derivatives = self.squares.at(params)
            derivatives = regression(derivatives.compress(~self.linear, axis=1))[1]
        else:
            residuals, derivatives = self.squares.at(params)
        rss = self.squares.rss(residuals)
        descent = np.vecdot(derivatives, residuals[:, None])
        return _Point(params, np.where(np.isfinite(rss), rss, np.inf), descent, derivatives @ derivatives.mT)

    def step(self, point: _Point, penalties: Floats) -> tuple[Floats, Mask]:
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

    def moved(self, point: _Point, step: Floats) -> _Point:
        change = np.zeros(point.params.shape)
        change[:, ~self.linear] = step
        params = point.params + change
        # A step to a bound must end on it exactly, whatever the rounding.
        for bound in (self.lower, self.upper):
            params = np.where(change == bound - point.params, bound, params)
        return self.at(params)


def _gain(point: _Point, trial: _Point) -> Floats:
    """A point at which the curve has no gradient is no gain."""
    return np.where(np.isfinite(trial.curvature).all(axis=(1, 2)), point.rss - trial.rss, -np.inf)


def _correct(problem: _Problem, trial: _Point, penalties: Floats, which: Integers) -> None:
    """A straight step leaves the floor of a bent valley. A heavily damped one returns to it, and goes no further."""
    some = problem.take(which)
    astray = rows_of(trial, which)
    corrected = some.moved(astray, some.step(astray, penalties[which])[0])
    better = _gain(astray, corrected) > 0
    for old, new in zip(trial, corrected):
        old[which[better]] = new[better]


def _next_damping(damping: Floats, stiffness: Floats, share_gained: Floats) -> Floats:
    raised = damping + stiffness * np.where(share_gained > 0, 1, _SHORTENING_AFTER_REFUSAL)
    kept = np.where(share_gained > _GOOD_GAIN, damping / _DAMPING_FALL, damping)
    return np.where(share_gained >= _POOR_GAIN, kept, raised)


def _advance(problem: _Problem, point: _Point, search: _Search, polish: bool) -> tuple[_Point, _Search, Mask]:
    """One step for each curve, and whether it is to go on."""
    search = search._replace(
        sizes=np.maximum(search.sizes * (1 if polish else _MEMORY), point.curvature.diagonal(axis1=1, axis2=2))
    )
    step, in_valley = problem.step(point, search.damping[:, None] * search.sizes)
    promise = np.vecdot(step, 2 * point.descent - np.vecdot(point.curvature, step[:, None]))
    # This much more damping would about halve the step.
    stiffness = np.abs(np.vecdot(point.descent, step)) / np.vecdot(search.sizes, step**2)
    trial = problem.moved(point, step)
    rounding = _ROUNDING * np.sqrt(point.rss) + _EXACT_RSS
    too_fine = np.abs(promise) <= rounding
    poor = ~too_fine & np.isfinite(trial.rss) & (point.rss - trial.rss < _POOR_GAIN * promise)
    if poor.any():
        _correct(problem, trial, _CORRECTING * stiffness[:, None] * search.sizes, np.flatnonzero(poor))
    gain = _gain(point, trial)
    accepted = (gain > 0) | (too_fine & (gain >= -rounding))
    damping = _next_damping(search.damping, stiffness, gain / np.abs(promise))
    if polish:
        # The RSS is flat to the last digit long before the parameters are. Undamped steps go on while they shrink.
        polishing = ~np.isnan(search.last_promise) & ~(gain > rounding)
        accepted &= ~polishing | (promise < search.last_promise)
        going = accepted | ~polishing
        last_promise = np.where(polishing, promise, np.where(too_fine, np.inf, np.nan))
        search = search._replace(damping=np.where(np.isnan(last_promise), damping, 0), last_promise=last_promise)
    else:
        going = ~too_fine & (np.abs(gain) > np.where(in_valley, _SETTLED_IN_VALLEY, _SETTLED) * point.rss)
        search = search._replace(damping=damping)
    for new, old in zip(trial, point):
        new[~accepted] = old[~accepted]
    return trial, search, going & np.isfinite(promise)


def _could_win(rss: Floats, earlier_rss: Floats, samples: Integers, spans_left: float) -> Mask:
    """Whether a search has the least RSS of its sample, or would reach that at its present pace."""
    least = np.full(samples.max() + 1, np.inf)
    np.minimum.at(least, samples, rss)
    return rss - (earlier_rss - rss) * spans_left <= least[samples] * (1 + TIED)


def minimise(
    function: Function,
    rows: Pooled,
    starts: Starts,
    bounds: tuple[Floats, Floats],
    linear: Mask,
) -> Optima:
    """The least RSS that each search reaches. `rows` has the samples."""
    rows = rows.take(starts.samples)
    unit = (rows.weights * rows.y**2).max(axis=1) + rows.pure_error
    unit[unit == 0] = 1
    problem = _Problem(Squares.of(function, rows, unit), starts.reach, *bounds, linear)
    point = problem.at(starts.params)
    count = len(unit)
    rough = starts.dampings is not None
    dampings = np.zeros(count) if starts.dampings is None else starts.dampings
    search = _Search(np.arange(count), dampings, np.zeros(point.descent.shape), np.full(count, np.nan))
    found = Optima(point.rss.copy(), point.params.copy())
    earlier_rss = point.rss.copy()
    going = np.isfinite(point.rss) & ~linear.all()
    most_steps = _MOST_ROUGH_STEPS if rough else _MOST_STEPS
    for steps in range(1, most_steps + 1):
        if not going.any():
            break
        if not going.all():
            kept = np.flatnonzero(going)
            problem = problem.take(kept)
            point = rows_of(point, kept)
            search = rows_of(search, kept)
        point, search, going = _advance(problem, point, search, rough)
        found.rss[search.place] = point.rss
        found.params[search.place] = point.params
        if not steps % _SPAN:
            going &= _could_win(found.rss, earlier_rss, starts.samples, (most_steps - steps) / _SPAN)[search.place]
            earlier_rss = found.rss.copy()
    return Optima(found.rss * unit, found.params)
