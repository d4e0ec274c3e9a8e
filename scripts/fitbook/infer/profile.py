"""A curve's profile-likelihood limits, and when Wald's stand in."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.models.curve import Curve
from fitbook.models.curve_fitting import problem_of
from fitbook.models.fit import Fit
from fitbook.models.shape import OPEN_ENDED, DoseShape
from fitbook.numerics.profile import SIDES, Profile, Targets
from fitbook.numerics.valley import with_linear_solved

_MOST_ROWS = 2_000  # beyond this a profile is all but a parabola, and Wald's interval is the same
_RUNNING_OFF = 10
_MOST_CELLS = 2_000_000  # in one side's stack of Jacobians


class Limits(NamedTuple):
    values: Floats
    gradients: Floats
    errors: Floats
    limits: Floats  # lower and upper, as two rows
    profiled: Mask  # the others are Wald's
    runs_off: Mask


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


def _runs_off(fit: Fit[Curve], errors: Floats) -> Mask:
    """The parameters whose standard error, on its own, would move the fit by far more than the whole response."""
    jacobian = fit.model.bind(fit.frame)(fit.params)[1] * fit.root_weights[:, None]
    moves = errors * np.linalg.norm(jacobian, axis=0)
    return ~(moves <= _RUNNING_OFF * np.linalg.norm(fit.sample.y * fit.root_weights))


def _start(fit: Fit[Curve]) -> Floats:
    curve = fit.model
    start = np.clip(curve.shape.eased(curve.names, fit.params, fit.frame), *curve.bounds)
    if np.array_equal(start, fit.params):
        return start
    return with_linear_solved(problem_of(curve, fit.sample), start, curve.linear).params


def profile_limits(fit: Fit[Curve], targets: Targets, doses: int, level: float) -> Limits:
    """The targets are the parameters, and then the logarithms of this many doses."""
    curve = fit.model
    count = curve.size + doses
    values, gradients = targets(np.broadcast_to(fit.params, (2, count, curve.size)))
    errors = fit.uncertainty(gradients[0]).error
    runs_off = np.append(_runs_off(fit, errors[: curve.size]), ~(errors[curve.size :] < _RUNNING_OFF))
    wald = np.where(runs_off, SIDES * np.inf, values + SIDES * fit.critical(level) * errors)
    found = Limits(values[0], gradients[0], errors, wald, np.zeros(count, bool), runs_off)
    if not can_profile(fit) or count * fit.n * curve.size > _MOST_CELLS:
        return found
    start = _start(fit)
    profile = Profile(
        response=curve.bind(fit.frame),
        y=fit.sample.y,
        weights=fit.sample.weights,
        estimates=start,
        rss=fit.deviance,
        rise=_allowed_rise(fit, level),
        reach=curve.shape.reach(curve.names, fit.sample.y, np.where(runs_off, 0, errors)[: curve.size]),
        bounds=curve.bounds if fit.spec.bounds else None,
        slopes=_slopes(curve),
    )
    limits = profile.limits(
        targets, start, np.append(curve.shape.open_ends(curve.names, start, fit.sample.y), [OPEN_ENDED] * doses)
    )
    # A walk from an eased start can end before it has passed the estimate.
    settled = SIDES * (limits - values) >= 0
    return found._replace(limits=np.where(settled, limits, wald), profiled=settled.sum(axis=0) == 2)
