"""A curve's parameter intervals, and the doses that are read off it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.infer.measures import against_flat, total_squares
from fitbook.infer.profile import can_profile, profile_limits
from fitbook.models.curve import Curve
from fitbook.models.curve_fit import CurveFit
from fitbook.models.dose_shape import DoseShape
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.models.shape import Values, WithGradient
from fitbook.numerics.profile import Targets
from fitbook.results.estimates import Coefficient, Quantity, Role
from fitbook.results.measures import Measures

_LARGEST_LOG = 700


def dose_shape(fit: Fit[Curve]) -> DoseShape:
    """A family that declares EFFECTIVE_DOSES has one."""
    return cast(DoseShape, fit.model.shape)


class DoseEvidence(NamedTuple):
    """What one group's rows can support."""

    p_value: float  # against a flat line
    lowest: float
    highest: float


def _evidence(p_value: float, doses: Floats) -> DoseEvidence:
    tested = np.sort(doses[doses > 0])
    return DoseEvidence(p_value, tested.item(0), tested.item(-1))


def dose_evidence(fit: Fit[Curve], overall: Measures) -> dict[str, DoseEvidence]:
    curve = fit.model
    doses = dose_shape(fit).doses(fit.frame)
    if not curve.by:
        return {"": _evidence(overall.p_value, doses)}
    codes = curve.group_codes(fit.frame)
    found = {}
    for code, group in enumerate(curve.groups):
        rows = codes == code
        y = fit.sample.y[rows]
        total = float(total_squares(y, fit.sample.weights[rows]))
        test = against_flat(total, float(np.sum(fit.pearson[rows] ** 2)), len(y), len(curve.slots))
        found[group] = _evidence(test.p_value if np.ptp(y) else math.nan, doses[rows])
    return found


def log_doses_with_gradients(
    curve: Curve, function: Callable[[Values], WithGradient], params: Floats, groups: Integers
) -> tuple[Floats, Floats]:
    """A log dose and its gradient for each row of `params`, in that row's group."""
    rows = np.arange(len(params))
    places = {name: (rows, slots[groups]) for name, slots in curve.slots.items()}
    log_dose, derivatives = function(curve.shape.fixed | {name: params[at] for name, at in places.items()})
    gradient = np.zeros(params.shape)
    for name in places.keys() & derivatives.keys():
        gradient[places[name]] = derivatives[name]
    return log_dose + np.zeros(len(params)), gradient


class Wanted(NamedTuple):
    """A dose to report."""

    role: Role
    name: str
    group: int
    size: float = math.nan


def wanted_doses(fit: Fit[Curve]) -> list[Wanted]:
    if AnalysisName.EFFECTIVE_DOSES not in fit.family.analyses:
        return []
    groups = range(len(fit.model.groups))
    sizes = [(Role.EFFECTIVE_DOSE, "ED", size) for size in fit.spec.ed]
    sizes += [(Role.DOSE_AT_RESPONSE, "EDabs", size) for size in fit.spec.ed_absolute]
    doses = [Wanted(role, f"{prefix}{size:g}", group, size) for group in groups for role, prefix, size in sizes]
    return doses + [Wanted(Role.LANDMARK, each.name, group) for each in dose_shape(fit).landmarks for group in groups]


def curve_targets(curve: Curve, doses: list[Wanted]) -> Targets:
    """The parameters themselves, and then the logarithms of the doses."""
    shape = cast(DoseShape, curve.shape)
    groups = np.array([0] * curve.size + [dose.group for dose in doses])
    sizes = np.array([math.nan] * curve.size + [dose.size for dose in doses])
    kinds = [dose.name if dose.role is Role.LANDMARK else dose.role for dose in doses]
    is_of_kind = {kind: np.array([False] * curve.size + [each == kind for each in kinds]) for kind in kinds}
    identity = np.eye(len(groups), curve.size)

    def function(kind: Role | str, which: Integers) -> Callable[[Values], WithGradient]:
        if kind is Role.EFFECTIVE_DOSE:
            return partial(shape.effective_dose, percent=sizes[which])
        if kind is Role.DOSE_AT_RESPONSE:
            return partial(shape.dose_at, response=sizes[which])
        return next(landmark.log_dose for landmark in shape.landmarks if landmark.name == kind)

    def targets(params: Floats, which: Integers) -> tuple[Floats, Floats]:
        gradients = identity.take(which, axis=0)
        values = params[np.arange(len(which)), np.minimum(which, curve.size - 1)]
        for kind, is_one in is_of_kind.items():
            if len(rows := np.flatnonzero(is_one[which])):
                own = which[rows]
                values[rows], gradients[rows] = log_doses_with_gradients(
                    curve, function(kind, own), params[rows], groups[own]
                )
        return values, gradients

    return targets


def _on_own_scale(limits: Floats, logged: Mask) -> Floats:
    return np.where(logged & (limits < np.inf), np.exp(np.minimum(limits, _LARGEST_LOG)), limits)


def _add_limits(
    fits: list[CurveFit], coefficients: list[list[Coefficient]], doses: list[list[Quantity]], level: float
) -> None:
    curve = fits[0].model
    wanted = wanted_doses(fits[0])
    at_step = np.array([name == "e" for name in curve.names] + [dose.role is Role.EFFECTIVE_DOSE for dose in wanted])
    found = profile_limits(fits, curve_targets(curve, wanted), at_step, level)
    logged = np.append(curve.logged, np.ones(len(wanted), bool))
    floors, ceilings = np.transpose([*map(curve.spec.limits, curve.names), *[(-np.inf, np.inf)] * len(wanted)])
    lower = np.maximum(_on_own_scale(found.lower, logged), floors).tolist()
    upper = np.minimum(_on_own_scale(found.upper, logged), ceilings).tolist()
    units = [curve.shape.unit_of(name, curve.spec) for name in curve.names]
    for own, *columns in zip(coefficients, lower, upper, found.runs_off.tolist()):
        for coefficient, unit, low, high, runs_off in zip(own, units, *columns):
            coefficient.unit_of = unit
            coefficient.conf_low = low
            coefficient.conf_high = high
            coefficient.runs_off = runs_off
    estimates = _on_own_scale(found.values, logged)
    gradients = estimates[..., None] * found.gradients
    rows = zip(estimates.tolist(), (estimates * found.errors).tolist(), lower, upper, found.profiled.tolist())
    for own_doses, own_gradients, (values, errors, lows, highs, profiled) in zip(doses, gradients, rows):
        for index, dose in enumerate(own_doses, curve.size):
            if not math.isnan(values[index]):
                dose.estimate = values[index]
                dose.std_error = errors[index]
                dose.conf_low = lows[index]
                dose.conf_high = highs[index]
                dose.gradient = own_gradients[index]
                dose.method = "profile" if profiled[index] else "log_wald"


def curve_estimates(
    fits: list[CurveFit], coefficients: list[list[Coefficient]], level: float, with_limits: list[bool]
) -> list[list[Quantity]]:
    """For curves of one layout: put profile limits on the coefficients, and return the doses."""
    wanted = wanted_doses(fits[0])
    unit = fits[0].spec.right
    doses = [
        [Quantity(role, name, fit.model.groups[group], size=size, unit_of=unit) for role, name, group, size in wanted]
        for fit in fits
    ]
    if any(with_limits):
        chosen = np.flatnonzero(with_limits).tolist()
        _add_limits([fits[i] for i in chosen], [coefficients[i] for i in chosen], [doses[i] for i in chosen], level)
    return doses


def hill_slopes(fit: CurveFit, coefficients: list[Coefficient]) -> list[Quantity]:
    """With the usual sign, which is the opposite of drc's."""
    curve = fit.model
    if not dose_shape(fit).has_hill_slope or "b" not in curve.slots:
        return []
    slopes = []
    for group, slot in zip(curve.groups, curve.slots["b"]):
        b = coefficients[slot]
        slope = Quantity(Role.HILL_SLOPE, "hill_slope", group, estimate=-b.estimate, std_error=b.std_error, flag=b.flag)
        slope.conf_low, slope.conf_high = -b.conf_high, -b.conf_low
        slope.gradient = -fit.to_terms[slot]
        slope.method = "" if math.isnan(b.estimate) else "profile" if can_profile(fit) else "wald"
        slopes.append(slope)
    return slopes
