"""Predictions and their bands, for any fit."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Name
from fitbook.expressions.parser import parse
from fitbook.fit.curve import Curve
from fitbook.fit.design import Design
from fitbook.fit.result import Fit, inverse_link, link_slope
from fitbook.load.frame import Column, Frame
from fitbook.load.groups import incomplete
from fitbook.numerics.least_squares import is_inestimable
from fitbook.tables import Row


class Prediction(NamedTuple):
    """On the link scale."""

    value: Floats
    error: Floats
    gradient: Floats


def factor_levels(fit: Fit) -> dict[str, tuple[str, ...]]:
    if isinstance(fit.model, Curve):
        return {fit.model.by: fit.model.levels} if fit.model.by else {}
    assert isinstance(fit.model, Design)
    return fit.model.levels


def numeric_predictors(fit: Fit) -> list[str]:
    return [name for name in fit.spec.predictors if name not in factor_levels(fit)]


def typical_rows(fit: Fit, varied: Mapping[str, Floats | Integers]) -> Frame:
    """Rows with the given values, or level positions, and every other predictor at its mean."""
    size = max(map(len, varied.values()), default=1)
    columns = {}
    for name in fit.spec.predictors:
        source, levels = fit.frame.columns[name], factor_levels(fit).get(name)
        if name not in varied:
            columns[name] = Column(source.kind, np.full(size, source.values.mean()))
        elif levels is None:
            columns[name] = Column(source.kind, np.asarray(varied[name], float))
        else:
            first = np.unique(np.asarray(source.codes), return_index=True)[1]
            codes = np.asarray(varied[name], int)
            columns[name] = Column(source.kind, source.values[first][codes], codes, levels)
    return Frame(columns, np.arange(1, size + 1))


def predict(fit: Fit, frame: Frame, averaged: Collection[str] = ()) -> Prediction:
    if isinstance(fit.model, Design):
        gradient = fit.model.matrix(frame, averaged)
        value = gradient @ fit.params + fit.model.offset(frame)
        # With aliased terms, a point off the data's own plane has no unique prediction.
        value[is_inestimable(gradient, fit.null_space[:, : len(fit.params) - fit.rank])] = np.nan
    else:
        value, gradient = fit.model.bind(frame)(fit.params)
    return Prediction(value, fit.std_errors(gradient), gradient)


def weights_at(fit: Fit, frame: Frame, value: Floats) -> Floats:
    """The new rows' own weights; NaN where they depend on a column that the rows lack."""
    spec = fit.spec
    expected = {"fitted": value} | ({spec.response.name: value} if isinstance(spec.response, Name) else {})
    if not all(name in frame.columns or name in expected for name in spec.weight_columns):
        return np.full(len(frame), np.nan)
    weights = Evaluator(frame, expected)(parse(spec.weights or "1")) + np.zeros(len(frame))
    return np.where(weights > 0, weights, np.nan)


def bands(fit: Fit, frame: Frame, level: float, averaged: Collection[str] = ()) -> dict[str, Floats]:
    """On the response's scale. Counts have no prediction interval."""
    value, error, _ = predict(fit, frame, averaged)
    margin, estimate = fit.critical(level) * error, inverse_link(fit.link, value)
    found = {"estimate": estimate, "std_error": error * link_slope(fit.link, estimate)}
    found |= {
        "conf_low": inverse_link(fit.link, value - margin),
        "conf_high": inverse_link(fit.link, value + margin),
    }
    if fit.link == "identity":
        margin = fit.critical(level) * np.sqrt(error**2 + fit.scale**2 / weights_at(fit, frame, value))
        found |= {"pred_low": value - margin, "pred_high": value + margin}
    return found


def _outside(fit: Fit, points: Frame) -> Mask:
    outside = np.zeros(len(points), bool)
    numeric = numeric_predictors(fit)
    for name in numeric:
        seen, values = fit.frame.numbers(name), points.numbers(name)
        outside |= (values < seen.min()) | (values > seen.max())
    if len(numeric) > 1 and isinstance(fit.model, Design):
        # Each value can be in range while the combination is far from any row.
        distances = [np.sum((fit.model.matrix(rows) @ fit.inverse_root) ** 2, axis=1) for rows in (points, fit.frame)]
        outside |= distances[0] > distances[1].max() * (1 + 1e-9)
    return outside


def _on_fitted_scales(fit: Fit, points: Frame) -> Frame:
    """A list of points with no time of day reads as days, while the data may count seconds."""
    columns = dict(points.columns)
    for name in numeric_predictors(fit):
        kinds = (columns[name].kind, fit.frame.columns[name].kind)
        if factor := {("date", "datetime"): 86400, ("datetime", "date"): 1 / 86400}.get(kinds):
            columns[name] = Column(kinds[1], points.numbers(name) * factor)
    return points.having(columns)


def predictions(fit: Fit, points: Frame, level: float) -> list[Row]:
    labels = {name: points.labels(name) for name in fit.spec.predictors}
    rows: list[Row] = []
    for index, point in enumerate(points.rows.tolist()):
        values = {name: column[index] for name, column in labels.items()}
        at = ", ".join(f"{name} = {value}" for name, value in values.items())
        rows.append({"point": point, "values": values, "at": at, "flag": "missing"})
    complete = ~incomplete(points, fit.spec.predictors)
    for name, levels in factor_levels(fit).items():
        # A refit or a group can lack a level that the dataset has.
        absent = set(fit.frame.columns[name].levels) - set(levels)
        complete &= ~np.isin(points.labels(name), list(absent))
    usable = _on_fitted_scales(fit, points.take(complete))
    found, outside = bands(fit, usable, level), _outside(fit, usable)
    for index, position in enumerate(np.flatnonzero(complete)):
        flag = "off_curve" if not np.isfinite(found["estimate"][index]) else "extrapolated" if outside[index] else ""
        rows[position] |= {column: float(values[index]) for column, values in found.items() if flag != "off_curve"}
        rows[position]["flag"] = flag
    return rows
