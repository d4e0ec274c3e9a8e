"""Put the estimates of a transformed response, or of a link, back on the data's own scale."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.expressions.invert import invert, log_unit
from fitbook.expressions.nodes import Call, Chain, Name, Node, names, unwrap
from fitbook.models.fit import Fit
from fitbook.results.estimates import Estimate, Prediction, ResponseScale


def _is_product(node: Node) -> bool:
    node = unwrap(node)
    return isinstance(node, Name) or (isinstance(node, Chain) and node.operators[0] in "*/")


def response_scale(fit: Fit[Any]) -> ResponseScale:
    response = unwrap(fit.spec.response)
    if fit.distribution.discrete:
        return ResponseScale(response, log_unit=1.0 if fit.link.ratio else None)
    if isinstance(response, Name):
        return ResponseScale(response)
    columns = names(response)
    unit = log_unit(response)
    if unit and unit > 0 and isinstance(response, Call) and (len(columns) > 1 or _is_product(response.args[0])):
        return ResponseScale(unwrap(response.args[0]), transformed=True, log_unit=unit)
    undone = invert(fit.sample.response, fit.sample.y) if len(columns) == 1 else None
    if undone is None or not np.allclose(undone, own := fit.frame.numbers(columns[0]), atol=1e-9 * np.abs(own).max()):
        return ResponseScale(response)
    reverses = bool(own[fit.sample.y.argmax()] < own[fit.sample.y.argmin()])
    return ResponseScale(Name(columns[0]), transformed=True, reverses=reverses)


def undo(fit: Fit[Any], scale: ResponseScale, values: Floats) -> Floats:
    """From the scale of the formula's response."""
    if not scale.transformed:
        return values
    undone = np.exp(values * scale.log_unit) if scale.log_unit else invert(fit.sample.response, values)
    assert undone is not None
    return undone


def _undone_interval(fit: Fit[Any], scale: ResponseScale, *values: float) -> tuple[float, float, float]:
    centre, low, high = undo(fit, scale, np.array(values)).tolist()
    if scale.reverses:
        low, high = high, low
    # A reciprocal whose interval crosses zero has no limit on that side.
    return centre, -np.inf if low > centre else low, np.inf if high < centre else high


def add_own_values(fit: Fit[Any], scale: ResponseScale, estimates: Iterable[Estimate]) -> None:
    """For means and predictions."""
    for each in estimates if scale.transformed else ():
        centre, low, high = _undone_interval(fit, scale, each.estimate, each.conf_low, each.conf_high)
        each.back = Estimate(estimate=centre, conf_low=low, conf_high=high, unit_of=scale.subject)
        if isinstance(each, Prediction):
            each.back_prediction = _undone_interval(fit, scale, each.estimate, each.pred_low, each.pred_high)[1:]


def on_own_scale(fit: Fit[Any], scale: ResponseScale, value: Estimate) -> Estimate:
    """From the link scale."""
    if not (fit.link.scale or scale.transformed):
        return value
    means = fit.link.inverse(np.array([value.estimate, value.conf_low, value.conf_high]))
    centre, low, high = _undone_interval(fit, scale, *means)
    if value.runs_off:
        centre = low if low == 0 else high
    return Estimate(estimate=centre, conf_low=low, conf_high=high)


def as_ratio(difference: Estimate, log_unit: float) -> Estimate:
    ratio, low, high = np.exp(
        np.array([difference.estimate, difference.conf_low, difference.conf_high]) * log_unit
    ).tolist()
    return Estimate(estimate=ratio, conf_low=low, conf_high=high, flag=difference.flag)


def add_ratios(scale: ResponseScale, differences: Iterable[Estimate]) -> None:
    """For contrasts and slopes: a difference of logarithms is a ratio."""
    for each in differences:
        each.back = as_ratio(each, scale.log_unit) if scale.log_unit else None
