"""A curve's profile-likelihood limits: what the walk must know of its shape, and when Wald's limits stand in."""

from collections.abc import Callable

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.fit.curve import Curve
from fitbook.fit.nonlinear import bounds
from fitbook.fit.result import Fit
from fitbook.fit.sigmoid import Sigmoid
from fitbook.numerics.profile import SIDES, Profile, Targets

_MOST_ROWS = 2_000  # beyond this a profile is all but a parabola, and Wald's interval is the same
_MOST_CELLS = 2_000_000  # in one side's stack of Jacobians
_SLOPE_REACH = 0.6  # of the slope itself: below 1, so that a step keeps its sign
_LEAST_SLOPE_REACH = 1e-9  # a reach is a divisor
_LEAST_REACH = 1e-300
_STEEPEST_START = 8  # logits from one dose to the next: midway, each dose is still 2% off its plateau


def _reach(fit: Fit, curve: Curve) -> Callable[[Floats], Floats]:
    """How far each parameter may move in one step, from given parameters.

    A sigmoid's plateau may move by the data's range plus its distance from their mean, its slope by a share of itself,
    and log e and log f by 1. Any other curve's parameter may move by its own size, or by two standard errors.
    """
    if not isinstance(curve.shape, Sigmoid):
        least = 2 * np.nan_to_num(fit.std_errors(np.eye(curve.size)))
        return lambda params: np.maximum(np.abs(params), least) + _LEAST_REACH
    names = np.array(curve.names)
    is_plateau = np.isin(names, ["c", "d"])
    is_slope = names == "b"
    base = np.where(is_plateau, np.ptp(fit.sample.y), np.where(is_slope, _LEAST_SLOPE_REACH, 1))
    origin = np.where(is_plateau, fit.sample.y.mean(), 0)
    share = is_plateau + _SLOPE_REACH * is_slope
    return lambda params: base + np.abs(params - origin) * share


def _eased_start(fit: Fit, curve: Curve) -> Floats:
    """The estimates, with any step between two doses eased into a slope: on a step the gradient is zero."""
    if not isinstance(curve.shape, Sigmoid):
        return fit.params
    log_doses = np.unique(curve.shape.inputs(fit.frame))
    spacing = np.diff(log_doses)[-3:].min()  # among the highest doses, away from the endless gap above zero
    steepest = _STEEPEST_START / spacing
    eased = np.where(np.array(curve.names) == "b", np.clip(fit.params, -steepest, steepest), fit.params)
    return np.clip(eased, *bounds(curve, fit.spec))


def _slopes(curve: Curve) -> slice | None:
    """Where a sigmoid's free slopes are among its parameters."""
    if not isinstance(curve.shape, Sigmoid) or "b" not in curve.slots:
        return None
    return slice(curve.slots["b"][0], curve.slots["b"][-1] + 1)


def _allowed_rise(fit: Fit, level: float) -> float:
    """Of the RSS above its minimum, within an interval."""
    return (fit.critical(level) * fit.scale) ** 2


def step_doses(fit: Fit, curve: Curve, level: float) -> Floats:
    """The log doses at which a sheer step fits acceptably too.

    Such a step has every ED at that dose. A ridge can part it from the estimate, and the walk would stop short of it.
    """
    shape = curve.shape
    if not isinstance(shape, Sigmoid) or curve.by or fit.spec.bounds or not {"b", "e"} <= curve.slots.keys():
        return np.zeros(0)
    log_doses, which = np.unique(shape.inputs(fit.frame), return_inverse=True)
    weights = np.bincount(which, fit.sample.weights)
    means = np.bincount(which, fit.sample.weights * fit.sample.y) / weights
    # A row for a step at each inner dose: -1 for the doses before it, 0 for its own, 1 for those after.
    side = np.sign(np.arange(len(log_doses)) - np.arange(1, len(log_doses) - 1)[:, None])

    def plateau(name: str, doses: Mask) -> Floats:
        return shape.fixed.get(name, doses @ (weights * means) / (doses @ weights)) + np.zeros(len(side))

    slope = fit.params[curve.slots["b"][0]]
    before = plateau(shape.high if slope > 0 else shape.low, side == -1)
    after = plateau(shape.low if slope > 0 else shape.high, side == 1)
    # At its own dose a step can take any height between the plateaus.
    on_step = np.clip(means[1:-1], np.minimum(before, after), np.maximum(before, after))
    fitted = np.choose(side + 1, [before[:, None], on_step[:, None], after[:, None]])
    pure_error = fit.sample.weights @ (fit.sample.y - means[which]) ** 2
    rss = pure_error + (means - fitted) ** 2 @ weights
    return log_doses[1:-1][rss <= fit.deviance + _allowed_rise(fit, level)]


def can_profile(fit: Fit) -> bool:
    return not fit.exact and fit.spec.errors != "HC3" and fit.n <= _MOST_ROWS


def profile_limits(fit: Fit, targets: Targets, open_at: Floats, level: float) -> tuple[Floats, Mask]:
    """Lower and upper limits as two rows, and which of them come from the profile rather than from Wald's formula."""
    curve = fit.model
    assert isinstance(curve, Curve)
    estimates, gradients = targets(np.broadcast_to(fit.params, (2, len(open_at), curve.size)))
    wald = estimates + SIDES * fit.critical(level) * fit.std_errors(gradients[0])
    if not can_profile(fit) or len(open_at) * fit.n * curve.size > _MOST_CELLS:
        return wald, np.zeros(len(open_at), bool)
    profile = Profile(
        response=curve.bind(fit.frame),
        y=fit.sample.y,
        weights=fit.sample.weights,
        estimates=fit.params,
        rss=fit.deviance,
        rise=_allowed_rise(fit, level),
        reach=_reach(fit, curve),
        bounds=bounds(curve, fit.spec) if fit.spec.bounds else None,
        slopes=_slopes(curve),
    )
    limits = profile.limits(targets, _eased_start(fit, curve), open_at)
    return np.where(np.isnan(limits), wald, limits), np.isnan(limits).sum(axis=0) == 0
