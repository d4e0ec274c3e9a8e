"""A curve's parameter intervals, and the doses that are read off it."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.infer.measures import against_flat
from fitbook.infer.profile import can_profile, profile_limits, step_doses
from fitbook.models.curve import Curve
from fitbook.models.family import Analysis
from fitbook.models.fit import Fit
from fitbook.models.shape import DoseShape, Values, WithGradient
from fitbook.numerics.profile import Targets
from fitbook.results.estimates import Coefficient, Quantity, Role

_LARGEST_LOG = 700


def dose_shape(fit: Fit[Curve]) -> DoseShape:
    """A family that declares EFFECTIVE_DOSES has one."""
    return cast(DoseShape, fit.model.shape)


class DoseEvidence(NamedTuple):
    """What one group's rows can support."""

    p_value: float  # against a flat line
    lowest: float
    highest: float


def dose_evidence(fit: Fit[Curve]) -> dict[str, DoseEvidence]:
    curve = fit.model
    codes = curve.group_codes(fit.frame)
    doses = dose_shape(fit).doses(fit.frame)
    found = {}
    for code, group in enumerate(curve.groups):
        rows = codes == code
        sample = fit.sample.take(rows) if curve.by else fit.sample
        test = against_flat(sample, float(np.sum(fit.pearson[rows] ** 2)), len(curve.slots))
        found[group] = DoseEvidence(test.p_value, float(doses[rows & (doses > 0)].min()), float(doses[rows].max()))
    return found


class LogDoses:
    """The logarithms of several doses, each in its own group, as functions of the parameters."""

    def __init__(self, curve: Curve, groups: Integers, function: Callable[[Values], WithGradient]) -> None:
        self.fixed = curve.shape.fixed
        self.function = function
        self.rows = np.arange(len(groups))
        self.slots = {name: slots[groups] for name, slots in curve.slots.items()}

    def __call__(self, params: Floats) -> tuple[Floats, Floats]:
        """`params` has a row for each dose."""
        free = {name: params[..., self.rows, at] for name, at in self.slots.items()}
        log_dose, partial = self.function({**self.fixed, **free})
        gradient = np.zeros(params.shape)
        for name in self.slots.keys() & partial.keys():
            gradient[..., self.rows, self.slots[name]] = partial[name]
        return log_dose + np.zeros(params.shape[:-1]), gradient


def effective_doses(fit: Fit[Curve], groups: Integers, sizes: Floats, absolute: Mask) -> LogDoses:
    function = dose_shape(fit).effective_doses(fit.model.values(fit.params, groups), sizes, absolute)
    return LogDoses(fit.model, groups, function)


def _wanted(fit: Fit[Curve]) -> tuple[list[Quantity], list[LogDoses]]:
    """The doses to report, still empty, and the functions that give them, in the same order."""
    if Analysis.EFFECTIVE_DOSES not in fit.family.analyses:
        return [], []
    curve = fit.model
    sizes = [(Role.EFFECTIVE_DOSE, "ED", size) for size in fit.spec.ed]
    sizes += [(Role.DOSE_AT_RESPONSE, "EDabs", size) for size in fit.spec.ed_absolute]
    doses = [
        Quantity(role, f"{prefix}{size:g}", group, size=size, unit_of=fit.spec.right)
        for group in curve.groups
        for role, prefix, size in sizes
    ]
    groups = np.arange(len(curve.groups))
    functions = []
    if doses:
        absolute = np.array([dose.role is Role.DOSE_AT_RESPONSE for dose in doses])
        functions.append(effective_doses(fit, groups.repeat(len(sizes)), np.array([d.size for d in doses]), absolute))
    for landmark in dose_shape(fit).landmarks:
        doses += [Quantity(Role.LANDMARK, landmark.name, group, unit_of=fit.spec.right) for group in curve.groups]
        functions.append(LogDoses(curve, groups, landmark.log_dose))
    return doses, functions


def _targets(size: int, functions: list[LogDoses]) -> Targets:
    """The parameters themselves, and then the doses."""
    identity = np.eye(size)

    def targets(params: Floats) -> tuple[Floats, Floats]:
        values = np.empty(params.shape[:-1])
        gradients = np.empty(params.shape)
        values[:, :size] = params.diagonal(axis1=1, axis2=2)
        gradients[:, :size] = identity
        start = size
        for function in functions:
            own = slice(start, start + len(function.rows))
            values[:, own], gradients[:, own] = function(params[:, own])
            start = own.stop
        return values, gradients

    return targets


def _exp(value: float) -> float:
    return math.exp(min(value, _LARGEST_LOG)) if value < math.inf else value


def _widen_to_steps(fit: Fit[Curve], doses: list[Quantity], limits: Floats, level: float) -> None:
    if not can_profile(fit) or not len(steps := step_doses(fit, dose_shape(fit), level)):
        return
    curve = fit.model
    at_step = np.array([name == "e" for name in curve.names] + [dose.role is Role.EFFECTIVE_DOSE for dose in doses])
    limits[0, at_step] = np.minimum(limits[0, at_step], steps[0])
    limits[1, at_step] = np.maximum(limits[1, at_step], steps[-1])
    slope = curve.slots["b"][0]
    limits[int(fit.params[slope] > 0), slope] = np.copysign(np.inf, fit.params[slope])


def curve_estimates(
    fit: Fit[Curve], coefficients: list[Coefficient], level: float, with_limits: bool
) -> list[Quantity]:
    """Put profile limits on the coefficients, and return the doses."""
    curve = fit.model
    doses, functions = _wanted(fit)
    if not with_limits:
        return doses
    targets = _targets(curve.size, functions)
    found = profile_limits(fit, targets, len(doses), level)
    if Analysis.EFFECTIVE_DOSES in fit.family.analyses:
        _widen_to_steps(fit, doses, found.limits, level)
    limits = found.limits.T.tolist()
    for coefficient, name, ends, runs_off in zip(coefficients, curve.names, limits, found.runs_off.tolist()):
        coefficient.runs_off = runs_off
        coefficient.unit_of = curve.shape.unit_of(name, fit.spec)
        low, high = map(_exp, ends) if name in curve.shape.logged else ends
        lower, upper = fit.spec.limits(name)
        coefficient.conf_low = max(low, lower)
        coefficient.conf_high = min(high, upper)
    for index, dose in enumerate(doses, curve.size):
        if not np.isnan(found.values[index]):
            dose.estimate = _exp(found.values[index])
            dose.std_error = dose.estimate * float(found.errors[index])
            dose.conf_low, dose.conf_high = map(_exp, limits[index])
            dose.gradient = dose.estimate * found.gradients[index]
            dose.method = "profile" if found.profiled[index] else "log_wald"
    return doses


def hill_slopes(fit: Fit[Curve], coefficients: list[Coefficient]) -> list[Quantity]:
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
