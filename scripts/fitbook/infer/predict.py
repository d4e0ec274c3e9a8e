"""Predictions and their bands, for any fit."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Name
from fitbook.load.dates import SECONDS_IN_A_DAY
from fitbook.load.frame import Column, Frame, incomplete
from fitbook.models.fit import Fit, Uncertainty
from fitbook.results.estimates import Prediction


class LinkValues(NamedTuple):
    """Predictions on the link scale."""

    value: Floats
    uncertainty: Uncertainty
    gradient: Floats


class Bands(NamedTuple):
    """On the response's scale. Counts have no prediction band."""

    estimate: Floats
    std_error: Floats
    confidence: tuple[Floats, Floats]
    prediction: tuple[Floats, Floats] | None


def typical_rows(fit: Fit[Any], varied: Mapping[str, Floats | Integers]) -> Frame:
    """Rows with the given values, or level positions, and every other predictor at its mean."""
    size = max(map(len, varied.values()), default=1)
    columns = {}
    for name in fit.spec.predictors:
        source = fit.frame.columns[name]
        levels = fit.model.levels.get(name)
        if name not in varied:
            columns[name] = Column(source.kind, np.full(size, source.values.mean()))
        elif levels is None:
            columns[name] = Column(source.kind, np.asarray(varied[name], float))
        else:
            first = np.unique(np.asarray(source.codes), return_index=True)[1]
            codes = np.asarray(varied[name], int)
            columns[name] = Column(source.kind, source.values[first][codes], codes, levels)
    return Frame(columns, np.arange(1, size + 1))


def predict(fit: Fit[Any], frame: Frame, averaged: Collection[str] = ()) -> LinkValues:
    value, gradient = fit.model.bind(frame, averaged)(fit.params)
    if fit.aliased:
        value[fit.is_aliased(gradient)] = np.nan
    return LinkValues(value, fit.uncertainty(gradient), gradient)


def marginal(fit: Fit[Any], varied: Mapping[str, Floats | Integers]) -> LinkValues:
    """With the other numbers at their means, and the other factors' levels counting equally. Rates are per unit."""
    rows = typical_rows(fit, varied)
    found = predict(fit, rows, fit.model.levels.keys() - varied.keys())
    return found._replace(value=found.value - fit.model.offset(rows)) if fit.is_rate else found


def weights_at(fit: Fit[Any], frame: Frame, value: Floats) -> Floats:
    """The new rows' own weights; NaN where they depend on a column that the rows lack."""
    spec = fit.spec
    expected = {"fitted": value} | ({spec.response.name: value} if isinstance(spec.response, Name) else {})
    if not all(name in frame.columns or name in expected for name in spec.weight_columns):
        return np.full(len(frame), np.nan)
    weights = Evaluator(frame, expected)(fit.sample.weighting) + np.zeros(len(frame))
    return np.where(weights > 0, weights, np.nan)


def bands(fit: Fit[Any], frame: Frame, found: LinkValues, level: float) -> Bands:
    value, uncertainty, gradient = found
    margin = uncertainty.margin(level)
    estimate = fit.link.inverse(value)
    confidence = fit.link.inverse(value - margin), fit.link.inverse(value + margin)
    prediction = None
    if not fit.distribution.discrete:
        margin = fit.new_row_uncertainty(frame, gradient, weights_at(fit, frame, value)).margin(level)
        prediction = value - margin, value + margin
    return Bands(estimate, uncertainty.error * fit.link.slope(estimate), confidence, prediction)


def usable_points(fit: Fit[Any], points: Frame) -> tuple[Mask, Frame]:
    """Which points have all that the fit needs, and those points on the scales of the fitted rows."""
    complete = ~incomplete(points, fit.spec.predictors)
    for name, levels in fit.model.levels.items():
        # A level's rows can all be flagged, or all lack a value.
        absent = set(fit.frame.columns[name].levels) - set(levels)
        complete &= ~np.isin(points.labels(name), list(absent))
    points = points.take(complete)
    columns = dict(points.columns)
    # A list of points with no time of day reads as days, while the data may count seconds.
    factors = {("date", "datetime"): SECONDS_IN_A_DAY, ("datetime", "date"): 1 / SECONDS_IN_A_DAY}
    for name in fit.numeric_predictors:
        kind = fit.frame.columns[name].kind
        if factor := factors.get((columns[name].kind, kind)):
            columns[name] = Column(kind, points.numbers(name) * factor)
    return complete, points.having(columns)


def predictions(fit: Fit[Any], points: Frame, level: float) -> list[Prediction]:
    labels = {name: points.labels(name) for name in fit.spec.predictors}
    rows = [
        Prediction(point, {name: column[index] for name, column in labels.items()}, unit_of=fit.spec.response)
        for index, point in enumerate(points.rows.tolist())
    ]
    complete, usable = usable_points(fit, points)
    found = bands(fit, usable, predict(fit, usable), level)
    for index, position in enumerate(np.flatnonzero(complete)):
        if np.isfinite(found.estimate[index]):
            row = rows[position]
            row.estimate = float(found.estimate[index])
            row.std_error = float(found.std_error[index])
            row.conf_low, row.conf_high = (float(edge[index]) for edge in found.confidence)
            if found.prediction:
                row.pred_low, row.pred_high = (float(edge[index]) for edge in found.prediction)
    return rows
