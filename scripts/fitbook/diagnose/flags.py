"""When the data do not support an estimate. An empty flag means that they do."""

import math
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Mask
from fitbook.expressions.nodes import Name
from fitbook.infer.doses import DoseEvidence
from fitbook.infer.inverse import Inverse
from fitbook.infer.predict import usable_points
from fitbook.load.frame import Frame
from fitbook.models.curve import Curve
from fitbook.models.family import Analysis
from fitbook.models.fit import Fit
from fitbook.results.estimates import Coefficient, Estimate, Flag, Prediction, Quantity, Role, Side, Standard, Unknown
from fitbook.results.measures import ALPHA

RECOVERY_LIMITS = (80, 120)
CV_LIMIT = 20
_CONVINCING = 0.01  # noise passes the 5% test once in twenty, and then often looks like a neat step
_WIDEST_FOLD = 10  # from a dose to either of its limits
_ROUNDING = 1e-9


class Range(NamedTuple):
    lowest: float
    highest: float


def _beyond(estimate: Estimate, tested: Range) -> None:
    estimate.flag = Flag.EXTRAPOLATED
    estimate.side = Side.ABOVE if estimate.estimate > tested.highest else Side.BELOW
    estimate.bound = tested.highest if estimate.side is Side.ABOVE else tested.lowest


def _within_fold(estimate: Estimate) -> bool:
    value = estimate.estimate
    return value / _WIDEST_FOLD <= estimate.conf_low and estimate.conf_high <= value * _WIDEST_FOLD


def flag_coefficients(fit: Fit[Any], coefficients: list[Coefficient]) -> None:
    flags = dict.fromkeys(fit.aliased, Flag.ALIASED) | dict.fromkeys(fit.at_bound, Flag.AT_BOUND)
    for coefficient in coefficients:
        coefficient.flag = flags.get(coefficient.term, Flag.NONE)


def flag_auxiliaries(quantities: list[Quantity]) -> None:
    for quantity in quantities:
        if not _within_fold(quantity):
            quantity.flag = Flag.POORLY_DETERMINED


def is_flat(evidence: DoseEvidence) -> bool:
    return not evidence.p_value < ALPHA


def _flag_dose(dose: Estimate, evidence: DoseEvidence) -> None:
    if math.isnan(dose.estimate):
        dose.flag = Flag.OFF_CURVE
    elif not evidence.lowest <= dose.estimate <= evidence.highest:
        _beyond(dose, Range(evidence.lowest, evidence.highest))
    elif not _within_fold(dose) or evidence.p_value >= _CONVINCING:
        dose.flag = Flag.POORLY_DETERMINED


def flag_doses(
    fit: Fit[Curve], coefficients: list[Coefficient], doses: list[Quantity], evidence: dict[str, DoseEvidence]
) -> None:
    curve = fit.model
    stuck = set()
    for name, slots in curve.slots.items():
        for group, slot in zip(curve.groups, slots):
            coefficient = coefficients[slot]
            if is_flat(evidence[group]):
                coefficient.withhold(Flag.NO_EFFECT)
            elif name == "e" and coefficient.flag is Flag.AT_BOUND:
                stuck.add(group)
            elif name == "e":
                coefficient.unit_of = fit.spec.right
                _flag_dose(coefficient, evidence[group])
    for dose in doses:
        if is_flat(evidence[dose.level]):
            dose.withhold(Flag.NO_EFFECT)
            dose.method = ""
            continue
        _flag_dose(dose, evidence[dose.level])
        if not dose.flag and dose.level in stuck:
            dose.flag = Flag.POORLY_DETERMINED


def flag_potencies(fit: Fit[Curve], coefficients: list[Coefficient], potencies: list[Quantity]) -> None:
    """A ratio is no better than the two locations in it."""
    flags = {group: coefficients[slot].flag for group, slot in zip(fit.model.groups, fit.model.slots["e"])}
    for potency in potencies:
        both = flags[fit.model.groups[0]], flags[potency.level]
        if Flag.NO_EFFECT in both:
            potency.withhold(Flag.NO_EFFECT)
            potency.method = ""
        elif any(both) or not _within_fold(potency):
            potency.flag = Flag.POORLY_DETERMINED


def _outside(fit: Fit[Any], points: Frame) -> Mask:
    outside = np.zeros(len(points), bool)
    for name in fit.numeric_predictors:
        seen = fit.frame.numbers(name)
        outside |= (points.numbers(name) < seen.min()) | (points.numbers(name) > seen.max())
    if len(fit.numeric_predictors) > 1 and Analysis.TERMS in fit.family.analyses:
        # Each value can be in range while the combination is far from any row.
        new, old = (np.sum((fit.model.matrix(rows) @ fit.inverse_root) ** 2, axis=1) for rows in (points, fit.frame))
        outside |= new > old.max() * (1 + _ROUNDING)
    return outside


def flag_predictions(fit: Fit[Any], points: Frame, predictions: list[Prediction]) -> None:
    complete, usable = usable_points(fit, points)
    outside = np.zeros(len(points), bool)
    outside[complete] = _outside(fit, usable)
    for prediction, is_complete, is_outside in zip(predictions, complete, outside):
        if not is_complete:
            prediction.flag = Flag.MISSING
        elif math.isnan(prediction.estimate):
            prediction.flag = Flag.OFF_CURVE
        elif is_outside:
            prediction.flag = Flag.EXTRAPOLATED


def flag_read_value(value: Estimate, inverse: Inverse, effect: bool, dilution: float = 1) -> None:
    """A value of the predictor that was read off the fit."""
    fit = inverse.fit
    slack = _ROUNDING * np.ptp(inverse.x)
    is_dose = bool(fit.family.analyses & {Analysis.EFFECTIVE_DOSES, Analysis.LETHAL_DOSES}) and inverse.grid[0] >= 0
    if not effect:
        value.withhold(Flag.NO_EFFECT)
    elif math.isnan(value.estimate):
        value.flag = Flag.OFF_CURVE
    elif not inverse.x.min() - slack <= value.estimate / dilution <= inverse.x.max() + slack:
        tested = fit.model.tested_values(fit.frame, inverse.name) * dilution
        _beyond(value, Range(float(tested.min()), float(tested.max())))
    elif not (_within_fold(value) if is_dose else math.isfinite(value.conf_high - value.conf_low)):
        value.flag = Flag.POORLY_DETERMINED


def flag_unknowns(unknowns: list[Unknown], inverse: Inverse, effect: bool, limits: list[Quantity]) -> None:
    for unknown in unknowns:
        flag_read_value(unknown, inverse, effect, unknown.dilution)
        if not unknown.replicates:
            unknown.flag = Flag.MISSING
        if limits and not (unknown.flag or limits[0].flag):
            unknown.outside_range = not limits[0].estimate <= unknown.estimate / unknown.dilution <= limits[1].estimate


def flag_standards(standards: list[Standard]) -> None:
    for standard in standards:
        accurate = RECOVERY_LIMITS[0] <= standard.recovery <= RECOVERY_LIMITS[1] and not standard.cv > CV_LIMIT
        if standard.nominal and math.isnan(standard.estimate):
            standard.flag = Flag.OFF_CURVE
        elif not accurate and not math.isnan(standard.recovery):
            standard.flag = Flag.OUT_OF_TOLERANCE


def quantifiable_range(standards: list[Standard], predictor: str) -> list[Quantity]:
    """The ends of the longest unbroken run of standards within tolerance."""
    stretches = groupby(standards, lambda standard: not standard.flag and not math.isnan(standard.recovery))
    longest = max((list(run) for good, run in stretches if good), key=len, default=[])
    limits = [Quantity(Role.QUANTIFIABLE_LIMIT, name, unit_of=Name(predictor)) for name in ("LLOQ", "ULOQ")]
    for limit, end in zip(limits, (0, -1)):
        if len(longest) < 2:
            limit.flag = Flag.POORLY_DETERMINED
        else:
            limit.estimate = longest[end].nominal
    return limits
