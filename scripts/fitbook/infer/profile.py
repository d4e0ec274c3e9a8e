"""The profile-likelihood limits of a stack of curves, and when Wald's stand in."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.models.curve import Curve
from fitbook.models.curve_fit import CurveFit
from fitbook.models.curve_optima import pooled
from fitbook.models.dose_shape import OPEN_ENDED
from fitbook.numerics.pooling import Pooled
from fitbook.numerics.profile import SIDES, Profile, Targets
from fitbook.numerics.projection import with_linear_solved
from fitbook.numerics.rows import rows_of
from fitbook.numerics.squares import Squares
from fitbook.stacks import stacked

_MOST_ROWS = 2_000  # beyond this a profile is all but a parabola, and Wald's interval is the same
_RUNNING_OFF = 10
_MOST_CELLS = 2_000_000  # in the Jacobians of one fit's lower limits
_CELLS_AT_ONCE = 200_000  # likewise, of the fits that walk together


class Limits(NamedTuple):
    """Each array is fits by targets."""

    values: Floats
    gradients: Floats  # and by parameters
    errors: Floats
    lower: Floats
    upper: Floats
    profiled: Mask  # the others are Wald's
    runs_off: Mask


class _Fits(NamedTuple):
    """What the walks need, with a row for each fit."""

    params: Floats
    errors: Floats  # of the parameters, and 0 for those that run off
    sensitivities: Floats
    rss: Floats
    rise: Floats  # of the RSS above that, within an interval
    values: Floats  # of the targets
    wald: Floats  # their limits: sides by targets


def can_profile(fit: CurveFit) -> bool:
    return not fit.exact and fit.spec.errors != "HC3" and fit.n <= _MOST_ROWS


def _slopes(curve: Curve) -> slice | None:
    """Where the free slopes are among the parameters."""
    slots = curve.slots.get(curve.shape.slope or "")
    return None if slots is None else slice(slots[0], slots[-1] + 1)


def _acceptable_steps(curve: Curve, rows: Pooled, fits: _Fits) -> Mask:
    """For each fit and inner dose: whether a sheer step at that dose has an RSS within the threshold too."""
    shape = curve.shape
    inner = np.arange(1, rows.y.shape[1] - 1)
    plateaus = shape.step_plateaus(slope=1)
    if not plateaus or curve.by or curve.spec.bounds or not {"b", "e"} <= curve.slots.keys():
        return np.zeros((len(rows.y), len(inner)), bool)
    # A row for each step: -1 for the doses before it, 0 for its own, 1 for those after.
    side = np.sign(np.arange(rows.y.shape[1]) - inner[:, None])
    weights = rows.weights[:, None]
    fixed = np.array([shape.fixed.get(name, np.nan) for name in plateaus])
    fixed = np.where(fits.params[:, curve.slots["b"]] > 0, fixed, fixed[::-1])

    def plateau(held: Floats, doses: Mask) -> Floats:
        means = np.vecdot(weights * rows.y[:, None], doses * 1.0) / np.vecdot(weights, doses * 1.0)
        return np.where(np.isnan(held), means, held)[..., None]

    before = plateau(fixed[:, :1], side == -1)
    after = plateau(fixed[:, 1:], side == 1)
    # At its own dose a step can take any height between the plateaus.
    on_step = np.clip(rows.y[:, 1:-1, None], np.minimum(before, after), np.maximum(before, after))
    fitted = np.where(side < 0, before, np.where(side > 0, after, on_step))
    rss = rows.pure_error[:, None] + np.vecdot((rows.y[:, None] - fitted) ** 2, weights)
    return rss <= (fits.rss + fits.rise)[:, None]


def _widen_to_steps(limits: Floats, curve: Curve, rows: Pooled, fits: _Fits, at_step: Mask) -> None:
    """A step has every ED at its own dose. A ridge can part it from the estimate, and stop the walk short of it."""
    steps = _acceptable_steps(curve, rows, fits)
    if not steps.any():
        return
    doses = rows.inputs[0, :, 1:-1]
    lowest = np.where(steps, doses, np.inf).min(axis=1, keepdims=True)
    highest = np.where(steps, doses, -np.inf).max(axis=1, keepdims=True)
    limits[:, 0, at_step] = np.minimum(limits[:, 0, at_step], lowest)
    limits[:, 1, at_step] = np.maximum(limits[:, 1, at_step], highest)
    slot = curve.slots["b"][0]
    steep = np.flatnonzero(steps.any(axis=1))
    slopes = fits.params[steep, slot]
    limits[steep, (slopes > 0).astype(int), slot] = np.copysign(np.inf, slopes)


def _widen_linear(limits: Floats, curve: Curve, fits: _Fits) -> None:
    """With the others held, the RSS is a parabola in a linear parameter. A walk that steepens can stop within it."""
    linear = np.flatnonzero(curve.linear)
    margins = np.sqrt(fits.rise)[:, None] / fits.sensitivities[:, linear]
    limits[:, 0, linear] = np.minimum(limits[:, 0, linear], fits.params[:, linear] - margins)
    limits[:, 1, linear] = np.maximum(limits[:, 1, linear], fits.params[:, linear] + margins)


def _walk(curve: Curve, rows: Pooled, fits: _Fits, targets: Targets, at_step: Mask) -> tuple[Floats, Mask]:
    """The limits, and for which targets both walks settled."""
    shape = curve.shape
    squares = Squares.of(curve.evaluate, rows, fits.rise)
    starts = np.clip(shape.eased(curve.names, fits.params, rows), *curve.bounds)
    eased = np.flatnonzero((starts != fits.params).any(axis=1))
    if len(eased):
        starts[eased] = with_linear_solved(squares.take(eased), starts[eased], curve.linear)
    open_at = np.full(fits.values.shape, OPEN_ENDED)
    open_at[:, : curve.size] = shape.open_ends(curve.names, starts, rows)
    reach = shape.profile_reach(curve.names, rows, fits.errors)
    profile = Profile(squares, reach, targets, curve.bounds if curve.spec.bounds else None, _slopes(curve))
    walked, reached = profile.limits(starts, fits.rss / fits.rise, open_at)
    # A walk from an eased start can end before it has passed the estimate.
    settled = SIDES * (walked - fits.values[:, None]) >= 0
    limits = np.where(settled, walked, np.where(SIDES * (reached - fits.wald) > 0, reached, fits.wald))
    _widen_to_steps(limits, curve, rows, fits, at_step)
    _widen_linear(limits, curve, fits)
    return limits, settled.sum(axis=1) == 2


def _runs_off(fits: list[CurveFit], errors: Floats, sensitivities: Floats) -> Mask:
    """A parameter does if its standard error, on its own, would move the fit by far more than the whole response."""
    size = sensitivities.shape[1]
    responses = np.sqrt([fit.sample.weights @ fit.sample.y**2 for fit in fits])
    moves = errors[:, :size] * sensitivities
    return ~np.hstack([moves <= _RUNNING_OFF * responses[:, None], errors[:, size:] < _RUNNING_OFF])


def profile_limits(fits: list[CurveFit], targets: Targets, at_step: Mask, level: float) -> Limits:
    """The targets are the parameters, and then the logarithms of doses. `at_step` marks those that a step would fix."""
    curve = fits[0].model
    count = len(at_step)
    params = stacked([fit.params for fit in fits])
    values, gradients = targets(params.repeat(count, axis=0), np.tile(np.arange(count), len(fits)))
    values = values.reshape(len(fits), count)
    gradients = gradients.reshape(len(fits), count, curve.size)
    errors = stacked([fit.uncertainty(own).error for fit, own in zip(fits, gradients)])
    sensitivities = stacked([fit.sensitivities for fit in fits])
    runs_off = _runs_off(fits, errors, sensitivities)
    critical = np.array([fit.critical(level) for fit in fits])
    limits = values[:, None] + SIDES * (critical[:, None] * errors)[:, None]
    limits = np.where(runs_off[:, None], SIDES * np.inf, limits)
    every = _Fits(
        params,
        np.where(runs_off, 0, errors)[:, : curve.size],
        sensitivities,
        np.array([fit.deviance for fit in fits]),
        (critical * [fit.scale for fit in fits]) ** 2,
        values,
        limits,
    )
    profiled = np.zeros(values.shape, bool)
    chosen = np.flatnonzero([can_profile(fit) and count * fit.n * curve.size <= _MOST_CELLS for fit in fits])
    for members, rows in pooled([fits[index].curve_sample for index in chosen]) if len(chosen) else ():
        for some in rows.slices(_CELLS_AT_ONCE // (count * curve.size)):
            own = chosen[members[some]]
            limits[own], profiled[own] = _walk(curve, rows.take(some), rows_of(every, own), targets, at_step)
    return Limits(values, gradients, errors, limits[:, 0], limits[:, 1], profiled, runs_off)
