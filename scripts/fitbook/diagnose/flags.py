"""When the data do not support an estimate. An empty flag means that they do."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Mask
from fitbook.infer.doses import DoseEvidence
from fitbook.infer.inverse import Inverse
from fitbook.infer.predict import usable_points
from fitbook.load.frame import Frame
from fitbook.models.curve import Curve
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.results.estimates import Coefficient, Estimate, Flag, Mean, Prediction, Quantity, Role, Side
from fitbook.results.measures import ALPHA
from fitbook.results.variances import Variance

_CONVINCING = 0.01  # noise passes the 5% test once in twenty, and then often looks like a neat step
_WIDEST_FOLD = 10  # from a dose to either of its limits
_ROUNDING = 1e-9
_NEARLY_ONE = 0.9999  # a correlation
_AT_BOUNDARY = 1e-6  # of a proportion or a rate that runs off


class Range(NamedTuple):
    lowest: float
    highest: float

    def side(self, value: float) -> Side:
        if value > self.highest + _ROUNDING * abs(self.highest):
            return Side.ABOVE
        return Side.BELOW if value < self.lowest - _ROUNDING * (abs(self.lowest) or self.highest) else Side.NONE

    def end(self, side: Side) -> float:
        return self.highest if side is Side.ABOVE else self.lowest


def _within_fold(value: float, low: float, high: float) -> bool:
    return value / _WIDEST_FOLD <= low and high <= value * _WIDEST_FOLD


def _is_narrow(estimate: Estimate) -> bool:
    return _within_fold(estimate.estimate, estimate.conf_low, estimate.conf_high)


def is_determined(value: Estimate, inverse: Inverse) -> bool:
    """Of a value of the predictor that was read off the fit."""
    is_dose = inverse.fit.family.analyses & {AnalysisName.EFFECTIVE_DOSES, AnalysisName.LETHAL_DOSES}
    if is_dose and inverse.has_amounts and (inverse.log_slope or inverse.grid[0] >= 0):
        centre, *limits = inverse.amounts(np.array([value.estimate, value.conf_low, value.conf_high])).tolist()
        return _within_fold(centre, *sorted(limits))
    return math.isfinite(value.conf_high - value.conf_low)


def flag_linear(estimates: Iterable[Estimate]) -> None:
    """Coefficients, contrasts and slopes of a sum of terms. One that runs off keeps its test and its finite limit."""
    for each in estimates:
        if math.isnan(each.estimate):
            each.withhold(Flag.ALIASED)
        elif each.runs_off:
            each.flag = Flag.UNBOUNDED
            each.estimate = math.nan
        elif math.isnan(each.conf_low):
            each.flag = Flag.NO_SCATTER


def flag_means(means: list[Mean], censored: bool) -> None:
    """A proportion or a rate that runs off on its link scale has a limit that can be stated: 0, or 1."""
    for mean in means:
        boundary = float(round(mean.estimate)) if mean.runs_off and math.isfinite(mean.estimate) else math.nan
        reached = abs(mean.estimate - boundary) < _AT_BOUNDARY or boundary in (mean.conf_low, mean.conf_high)
        flag_linear([mean])
        if mean.flag is Flag.UNBOUNDED and censored:
            mean.side = Side.BELOW if mean.conf_low == -math.inf else Side.ABOVE
        elif mean.flag is Flag.UNBOUNDED and reached and (mean.conf_low, mean.conf_high) != (0, 1):
            mean.estimate = boundary


def flag_parameters(fit: Fit[Curve], coefficients: list[Coefficient]) -> None:
    for each, logged in zip(coefficients, fit.model.logged):
        is_open = not math.isfinite(each.conf_high - each.conf_low) or (logged and each.conf_low == 0)
        if each.term in fit.at_bound:
            each.flag = Flag.AT_BOUND
        elif each.runs_off or is_open:
            each.flag = Flag.POORLY_DETERMINED
            each.statistic = each.p_value = math.nan


def flag_auxiliaries(quantities: list[Quantity]) -> None:
    for quantity in quantities:
        determined = quantity.conf_high < _NEARLY_ONE if quantity.role is Role.CORRELATION else _is_narrow(quantity)
        if not determined:
            quantity.flag = Flag.POORLY_DETERMINED


def flag_variances(variances: list[Variance]) -> None:
    for variance in variances:
        if not variance.sd:
            variance.flag = Flag.AT_BOUND


def flag_open_intervals(estimates: Iterable[Estimate]) -> None:
    for each in estimates:
        if not math.isfinite(each.conf_high - each.conf_low):
            each.flag = Flag.POORLY_DETERMINED


def is_flat(evidence: DoseEvidence) -> bool:
    return not evidence.p_value < ALPHA


def _flag_dose(dose: Estimate, tested: Range, determined: bool) -> None:
    """A dose is said to lie beyond those tested only if its whole interval does."""
    side = tested.side(dose.estimate)
    if math.isnan(dose.estimate):
        dose.flag = Flag.OFF_CURVE
    elif side and tested.side(dose.conf_low) is side and tested.side(dose.conf_high) is side:
        dose.flag = Flag.EXTRAPOLATED
        dose.side = side
        dose.bound = tested.end(side)
    elif side or not determined:
        dose.flag = Flag.POORLY_DETERMINED


def _flag_curve_dose(dose: Estimate, evidence: DoseEvidence) -> None:
    _flag_dose(dose, Range(evidence.lowest, evidence.highest), _is_narrow(dose) and evidence.p_value < _CONVINCING)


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
                _flag_curve_dose(coefficient, evidence[group])
    for dose in doses:
        if is_flat(evidence[dose.level]):
            dose.withhold(Flag.NO_EFFECT)
            dose.method = ""
            continue
        _flag_curve_dose(dose, evidence[dose.level])
        if not dose.flag and dose.level in stuck and dose.role is not Role.DOSE_AT_RESPONSE:
            dose.flag = Flag.POORLY_DETERMINED


def flag_lethal_dose(dose: Quantity, inverse: Inverse, effect: bool) -> None:
    if effect:
        _flag_dose(dose, Range(float(inverse.x.min()), float(inverse.x.max())), is_determined(dose, inverse))
    else:
        dose.withhold(Flag.NO_EFFECT)
        dose.method = ""


def flag_potencies(fit: Fit[Curve], coefficients: list[Coefficient], potencies: list[Quantity]) -> None:
    """A ratio is no better than the two locations in it."""
    flags = {group: coefficients[slot].flag for group, slot in zip(fit.model.groups, fit.model.slots["e"])}
    for potency in potencies:
        both = flags[fit.model.groups[0]], flags[potency.level]
        if Flag.NO_EFFECT in both:
            potency.withhold(Flag.NO_EFFECT)
            potency.method = ""
        elif any(both) or not _is_narrow(potency):
            potency.flag = Flag.POORLY_DETERMINED


def _outside(fit: Fit[Any], points: Frame) -> Mask:
    outside = np.zeros(len(points), bool)
    varied = [name for name in fit.numeric_predictors if fit.model.has_effect_of(name)]
    for name in varied:
        seen = fit.frame.numbers(name)
        outside |= (points.numbers(name) < seen.min()) | (points.numbers(name) > seen.max())
    if len(varied) > 1 and AnalysisName.TERMS in fit.family.analyses:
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
        elif math.isnan(prediction.conf_low) and AnalysisName.AGREEMENT not in fit.family.analyses:
            prediction.flag = Flag.POORLY_DETERMINED
