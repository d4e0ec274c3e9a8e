"""The series of a model's main figures: its data with the fit, and its groups."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.expressions.nodes import Name, is_call, names, unwrap, walk
from fitbook.infer.contrasts import factor_terms
from fitbook.infer.predict import bands, marginal, typical_rows
from fitbook.load.frame import Frame
from fitbook.models.agreement import MethodFit
from fitbook.models.design import level_codes
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.models.sample import finite_values
from fitbook.numerics.ranks import median_interval
from fitbook.results.series import Dots, Line, Spread, Trend

MOST_DOTS = 2_000
MOST_LINES = 8
_MOST_EFFECTS = 12
_MOST_FLAGGED_DOTS = 300
_EXTREME_DOTS = 40  # at each end
_FEWEST_NUMBERED = 3
_MOST_NUMBERED = 8


def shown_rows(size: int, flagged: Mask, *extremes: Floats) -> Integers:
    """All rows or, of very many, a fixed random sample with the flagged and the most extreme ones."""
    if size <= MOST_DOTS:
        return np.arange(size)
    chosen = [np.random.default_rng(0).choice(size, MOST_DOTS, replace=False)]
    chosen.append(np.flatnonzero(flagged)[:_MOST_FLAGGED_DOTS])
    for values in extremes:
        ends = np.argpartition(np.nan_to_num(values), [_EXTREME_DOTS, size - _EXTREME_DOTS])
        chosen += [ends[:_EXTREME_DOTS], ends[-_EXTREME_DOTS:]]
    return np.unique(np.concatenate(chosen))


def dots(x: Floats, y: Floats, frame: Frame, rows: Integers, flagged: Mask, interest: Floats | None = None) -> Dots:
    """Flagged rows carry their numbers, and so do the few of most `interest`, if that is above 1."""
    priority = np.where(flagged, np.inf, 0 if interest is None else np.nan_to_num(interest))
    room = min(max(int(flagged.sum()), _FEWEST_NUMBERED), _MOST_NUMBERED)
    first = np.argsort(-priority, kind="stable")[:room]
    numbers = {index: int(frame.rows[rows[index]]) for index in first[priority[first] > 1].tolist()}
    names = {index: (frame.wells and frame.wells.well(row)) or str(row) for index, row in numbers.items()}
    return Dots(x, y, flagged, names, rows=frame.rows[rows])


def _data_dots(fit: Fit[Any], x: Floats, y: Floats, rows: Integers, flagged: Mask) -> Dots:
    drawn = dots(x, y, fit.frame, rows, flagged[rows])
    if fit.sides is not None and fit.sides.any():
        drawn.bounds = fit.sides[rows] != 0
    return drawn


def differences(fit: MethodFit, rows: Integers, flagged: Mask) -> Dots:
    x = fit.x[rows]
    y = fit.sample.y[rows]
    return _data_dots(fit, (x + y) / 2, y - x, rows, flagged)


class _View(NamedTuple):
    """How a model's trends are drawn."""

    factor: str  # the one whose levels each get a line, if any
    partial: bool  # whether other predictors are held, so that the dots are partial residuals


def _view(fit: Fit[Any], predictor: str) -> _View:
    factors = fit.model.levels
    # A rate needs no adjusting for its exposure, but it is not the response as the file has it.
    several_numbers = len(fit.numeric_predictors) > 1 or fit.is_rate
    if fit.spec.compare_by:
        return _View(fit.spec.compare_by, several_numbers)
    for name, levels in factors.items():
        terms = [term for term in fit.model.formula.terms if any(fit.model.factors.get(part) == name for part in term)]
        has_own_slopes = any(predictor in names(part) for term in terms for part in term)
        if len(levels) <= MOST_LINES and (has_own_slopes or (len(factors) == 1 and not several_numbers)):
            return _View(name, several_numbers or len(factors) > 1)
    return _View("", several_numbers or bool(factors))


def _grid(x: Floats, logarithmic: bool) -> Floats:
    if logarithmic:
        zero = [0.0] if (x == 0).any() else []
        return np.concatenate([zero, np.geomspace(x[x > 0].min(), x.max(), 70)])
    grid = np.linspace(x.min(), x.max(), 50)
    # Logarithms and powers bend sharply near zero.
    return np.union1d(grid, np.geomspace(x.min(), x.max(), 16)[1:-1]) if 0 < 10 * x.min() < x.max() else grid


def _on_log_axis(fit: Fit[Any], x: Floats) -> bool:
    if AnalysisName.EFFECTIVE_DOSES in fit.family.analyses:
        return isinstance(unwrap(fit.spec.right), Name)
    of_doses = AnalysisName.LETHAL_DOSES in fit.family.analyses
    parts = walk(fit.spec.right) if of_doses and len(fit.numeric_predictors) == 1 else [fit.spec.right]
    if not any(is_call(part, "log", "log2", "log10") for part in parts) or x.min() <= 0:
        return False
    return of_doses or AnalysisName.AGREEMENT in fit.family.analyses or x.max() > 100 * x.min()


def _adjusted(fit: Fit[Any], varied: Mapping[str, Floats | Integers], rows: Integers) -> Floats:
    """Partial residuals: the fit with the other predictors at their means, plus each row's residual."""
    return fit.link.with_residuals(marginal(fit, varied).value, fit.sample.y[rows], fit.population[rows])


def _line(fit: Fit[Any], name: str, grid: Floats, view: _View, of_level: str, level: float) -> Line:
    varied: dict[str, Floats | Integers] = {name: grid}
    if view.factor:
        levels = fit.model.levels[view.factor]
        if of_level not in levels:  # a refit can lose one
            return Line(grid, np.full(len(grid), np.nan))
        varied[view.factor] = np.full(len(grid), levels.index(of_level))
    found = bands(fit, typical_rows(fit, varied), marginal(fit, varied), level)
    return Line(grid, found.estimate, found.confidence, None if view.partial or view.factor else found.prediction)


def _trend(fits: dict[str, Fit[Any]], name: str, rows: Integers, flagged: Mask, level: float) -> Trend:
    fit = fits["all"]
    view = _view(fit, name)
    x = fit.frame.numbers(name)
    levels = fit.model.levels.get(view.factor, ())
    codes = level_codes(fit.frame, view.factor, levels) if view.factor else np.zeros(fit.n, int)
    logarithmic = _on_log_axis(fit, x)
    grids = [_grid(x[codes == code], logarithmic) for code in range(max(len(levels), 1))]
    lines = {
        key: [_line(each, name, grid, view, own, level) for own, grid in zip(levels or [""], grids)]
        for key, each in fits.items()
    }
    varied: dict[str, Floats | Integers] = {name: x[rows]}
    if view.factor:
        varied[view.factor] = codes[rows]
    y = _adjusted(fit, varied, rows) if view.partial else fit.sample.y[rows]
    drawn = _data_dots(fit, x[rows], y, rows, flagged)
    drawn.level = codes[rows] if view.factor else None
    trend = Trend(name, fit.frame.columns[name].kind, drawn, lines, view.factor, levels, logarithmic, view.partial)
    if AnalysisName.AGREEMENT in fit.family.analyses:
        trend.identity = Line(grids[0], finite_values(fit.spec.right, typical_rows(fit, {name: grids[0]})))
    return trend


def trends(fits: dict[str, Fit[Any]], rows: Integers, flagged: Mask, level: float) -> list[Trend]:
    fit = fits["all"]
    predictors = [name for name in fit.numeric_predictors if fit.model.has_effect_of(name)]
    found = [_trend(fits, name, rows, flagged, level) for name in predictors[:_MOST_EFFECTS]]
    return [trend for trend in found if np.isfinite(trend.dots.y).any()]


def median_bars(fit: Fit[Any], used: Mask, level: float) -> Floats:
    """Of the used rows in each level of a model of one factor, on its own scale."""
    (cells,) = factor_terms(fit)
    groups = [fit.sample.y[used & (cells.of_row == code)] for code in range(len(cells.labels))]
    return np.transpose([(np.median(y), *median_interval(y, level)) for y in groups])


def spreads(fit: Fit[Any], rows: Integers, flagged: Mask) -> list[Spread]:
    if AnalysisName.TERMS not in fit.family.analyses:
        return []
    found = []
    for cells in list(factor_terms(fit))[:_MOST_EFFECTS]:
        partial = set(fit.spec.predictors) != cells.grid.keys()
        adjusted = any(map(fit.model.has_effect_of, set(fit.spec.predictors) - cells.grid.keys())) or (
            partial and not fit.is_rate
        )
        position = cells.of_row[rows]
        varied = {name: codes[position] for name, codes in cells.grid.items()}
        y = _adjusted(fit, varied, rows) if partial else fit.sample.y[rows]
        found.append(
            Spread(cells.term, _data_dots(fit, position * 1.0, y, rows, flagged), adjusted, cells.factors, cells.labels)
        )
    return found
