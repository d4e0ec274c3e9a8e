"""A curve's profile-likelihood limits, and when Wald's stand in."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.models.curve import Curve
from fitbook.models.fit import Fit
from fitbook.models.shape import DoseShape
from fitbook.numerics.profile import SIDES, Profile, Targets

_MOST_ROWS = 2_000  # beyond this a profile is all but a parabola, and Wald's interval is the same
_MOST_CELLS = 2_000_000  # in one side's stack of Jacobians


class Limits(NamedTuple):
    values: Floats
    errors: Floats
    limits: Floats  # lower and upper, as two rows
    profiled: Mask  # the others are Wald's


def _slopes(curve: Curve) -> slice | None:
    """Where the free slopes are among the parameters."""
    slots = curve.slots.get(curve.shape.slope or "")
    return None if slots is None else slice(slots[0], slots[-1] + 1)


def _allowed_rise(fit: Fit[Curve], level: float) -> float:
    """Of the RSS above its minimum, within an interval."""
    return (fit.critical(level) * fit.scale) ** 2


def step_doses(fit: Fit[Curve], shape: DoseShape, level: float) -> Floats:
    """The log doses at which a sheer step fits acceptably too.

    Such a step has every ED at that dose. A ridge can part it from the estimate, and the walk would stop short of it.
    """
    curve = fit.model
    plateaus = shape.step_plateaus(curve.values(fit.params))
    if not plateaus or curve.by or fit.spec.bounds or not {"b", "e"} <= curve.slots.keys():
        return np.zeros(0)
    log_doses, which = np.unique(shape.inputs(fit.frame), return_inverse=True)
    weights = np.bincount(which, fit.sample.weights)
    means = np.bincount(which, fit.sample.weights * fit.sample.y) / weights
    # A row for a step at each inner dose: -1 for the doses before it, 0 for its own, 1 for those after.
    side = np.sign(np.arange(len(log_doses)) - np.arange(1, len(log_doses) - 1)[:, None])

    def plateau(name: str, doses: Mask) -> Floats:
        return shape.fixed.get(name, doses @ (weights * means) / (doses @ weights)) + np.zeros(len(side))

    before = plateau(plateaus[0], side == -1)
    after = plateau(plateaus[1], side == 1)
    # At its own dose a step can take any height between the plateaus.
    on_step = np.clip(means[1:-1], np.minimum(before, after), np.maximum(before, after))
    fitted = np.choose(side + 1, [before[:, None], on_step[:, None], after[:, None]])
    pure_error = fit.sample.weights @ (fit.sample.y - means[which]) ** 2
    rss = pure_error + (means - fitted) ** 2 @ weights
    return log_doses[1:-1][rss <= fit.deviance + _allowed_rise(fit, level)]


def can_profile(fit: Fit[Curve]) -> bool:
    return not fit.exact and fit.spec.errors != "HC3" and fit.n <= _MOST_ROWS


def profile_limits(fit: Fit[Curve], targets: Targets, open_at: Floats, level: float) -> Limits:
    curve = fit.model
    values, gradients = targets(np.broadcast_to(fit.params, (2, len(open_at), curve.size)))
    errors = fit.uncertainty(gradients[0]).error
    wald = values + SIDES * fit.critical(level) * errors
    if not can_profile(fit) or len(open_at) * fit.n * curve.size > _MOST_CELLS:
        return Limits(values[0], errors, wald, np.zeros(len(open_at), bool))
    profile = Profile(
        response=curve.bind(fit.frame),
        y=fit.sample.y,
        weights=fit.sample.weights,
        estimates=fit.params,
        rss=fit.deviance,
        rise=_allowed_rise(fit, level),
        reach=curve.shape.reach(curve.names, fit.sample.y, errors[: curve.size]),
        bounds=curve.bounds if fit.spec.bounds else None,
        slopes=_slopes(curve),
    )
    start = np.clip(curve.shape.eased(curve.names, fit.params, fit.frame), *curve.bounds)
    limits = profile.limits(targets, start, open_at)
    unsettled = np.isnan(limits)
    return Limits(values[0], errors, np.where(unsettled, wald, limits), unsettled.sum(axis=0) == 0)
