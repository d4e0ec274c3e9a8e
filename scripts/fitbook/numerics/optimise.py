"""Nonlinear least squares for a stack of curves, by Levenberg and Marquardt's method. Each goes its own way."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.pooling import Pooled
from fitbook.numerics.projection import Point, Projected
from fitbook.numerics.rows import rows_of
from fitbook.numerics.squares import Function, Reach, Squares

_MOST_STEPS = 100
_MOST_ROUGH_STEPS = 500
_SPAN = 40  # steps, over which a search's pace is judged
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


class _Search(NamedTuple):
    """What is remembered of each curve from step to step."""

    place: Integers  # in the stack
    damping: Floats
    sizes: Floats  # each parameter's greatest curvature of late, by which it is damped (after Moré 1978)
    last_promise: Floats  # while it is being polished; NaN before that


def _gain(point: Point, trial: Point) -> Floats:
    """A point at which the curve has no gradient is no gain."""
    return np.where(np.isfinite(trial.curvature).all(axis=(1, 2)), point.rss - trial.rss, -np.inf)


def _correct(problem: Projected, trial: Point, penalties: Floats, which: Integers) -> None:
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


class _Trial(NamedTuple):
    point: Point
    gain: Floats  # in the RSS
    promise: Floats  # the gain if the curve were linear
    rounding: Floats  # of the RSS
    in_valley: Mask  # whether the step was as long as it may be
    next_damping: Floats

    @property
    def too_fine(self) -> Mask:
        """To be judged by the RSS."""
        return np.abs(self.promise) <= self.rounding

    @property
    def acceptable(self) -> Mask:
        return (self.gain > 0) | (self.too_fine & (self.gain >= -self.rounding))


def _try_step(problem: Projected, point: Point, search: _Search) -> _Trial:
    step, in_valley = problem.step(point, search.damping[:, None] * search.sizes)
    promise = np.vecdot(step, 2 * point.descent - np.vecdot(point.curvature, step[:, None]))
    rounding = _ROUNDING * np.sqrt(point.rss) + _EXACT_RSS
    # This much more damping would about halve the step.
    stiffness = np.abs(np.vecdot(point.descent, step)) / np.vecdot(search.sizes, step**2)
    moved = problem.moved(point, step)
    poor = (np.abs(promise) > rounding) & np.isfinite(moved.rss) & (point.rss - moved.rss < _POOR_GAIN * promise)
    if poor.any():
        _correct(problem, moved, _CORRECTING * stiffness[:, None] * search.sizes, np.flatnonzero(poor))
    gain = _gain(point, moved)
    damping = _next_damping(search.damping, stiffness, gain / np.abs(promise))
    return _Trial(moved, gain, promise, rounding, in_valley, damping)


def _settle(point: Point, search: _Search, trial: _Trial) -> tuple[_Search, Mask, Mask]:
    """What to remember, which steps to accept, and which searches go on."""
    least_gain = np.where(trial.in_valley, _SETTLED_IN_VALLEY, _SETTLED) * point.rss
    going = ~trial.too_fine & (np.abs(trial.gain) > least_gain)
    return search._replace(damping=trial.next_damping), trial.acceptable, going


def _polish(search: _Search, trial: _Trial) -> tuple[_Search, Mask, Mask]:
    """Likewise. The RSS is flat long before the parameters are right, so undamped steps go on while they shrink."""
    polishing = ~np.isnan(search.last_promise) & ~(trial.gain > trial.rounding)
    accepted = trial.acceptable & (~polishing | (trial.promise < search.last_promise))
    last_promise = np.where(polishing, trial.promise, np.where(trial.too_fine, np.inf, np.nan))
    damping = np.where(np.isnan(last_promise), trial.next_damping, 0)
    return search._replace(damping=damping, last_promise=last_promise), accepted, accepted | ~polishing


def _advance(problem: Projected, point: Point, search: _Search, rough: bool) -> tuple[Point, _Search, Mask]:
    """One step for each search, and whether it is to go on."""
    remembered = search.sizes if rough else search.sizes * _MEMORY
    search = search._replace(sizes=np.maximum(remembered, point.curvature.diagonal(axis1=1, axis2=2)))
    trial = _try_step(problem, point, search)
    search, accepted, going = _polish(search, trial) if rough else _settle(point, search, trial)
    for new, old in zip(trial.point, point):
        new[~accepted] = old[~accepted]
    return trial.point, search, going & np.isfinite(trial.promise)


def _could_win(rss: Floats, earlier_rss: Floats, samples: Integers, spans_left: float) -> Mask:
    """Whether a search has the least RSS of its sample, or would reach that at its present pace."""
    least = np.full(samples.max() + 1, np.inf)
    np.minimum.at(least, samples, rss)
    return rss - (earlier_rss - rss) * spans_left <= least[samples] * (1 + TIED)


def minimise(function: Function, rows: Pooled, starts: Starts, bounds: tuple[Floats, Floats], linear: Mask) -> Optima:
    """The least RSS that each search reaches. `rows` has the samples."""
    rows = rows.take(starts.samples)
    unit = (rows.weights * rows.y**2).max(axis=1) + rows.pure_error
    unit[unit == 0] = 1
    problem = Projected(Squares.of(function, rows, unit), starts.reach, *bounds, linear)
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
