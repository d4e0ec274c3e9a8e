"""The series that show a mixed model's levels: each one's own line or mean, and a Q-Q plot of their effects."""

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.diagnose.series import dots
from fitbook.infer.predict import marginal
from fitbook.models.design import level_codes
from fitbook.models.mixed import MixedFit
from fitbook.models.random_design import Grouping
from fitbook.numerics.quantiles import qq_band, qq_positions
from fitbook.numerics.random_effects import is_nested
from fitbook.results.series import EffectQuantiles, Line, OwnLines

_MOST_LEVELS = 40
_MOST_ROWS = 2_000
_MOST_GROUPINGS = 3
_MOST_QUANTILES = 500
_FEWEST_FOR_QUANTILES = 3


def _values(fit: MixedFit, name: str) -> Floats | Integers:
    levels = fit.model.levels.get(name)
    return fit.frame.numbers(name) if levels is None else level_codes(fit.frame, name, levels)


def _random_part(fit: MixedFit, grouping: Grouping) -> Floats:
    """Each row's effects from this grouping and from those that it lies within."""
    total = np.zeros(fit.n)
    for each, modes in zip(fit.components, fit.solution.modes):
        if is_nested(grouping.codes, each.grouping.codes):
            total += np.sum(each.columns(fit.frame) * modes[each.grouping.codes], axis=1)
    return total


def _axis(fit: MixedFit, grouping: Grouping, within: list[str]) -> str:
    """Of the predictors that vary within a level: one with a random slope, or else a number, or else a factor."""
    sloped = [name for each in fit.components if each.grouping.name == grouping.name for name in each.predictors]
    return min(within, key=lambda name: (name not in sloped, name in fit.model.levels), default="")


def _through_means(x: Floats, y: Floats) -> Line:
    distinct, which = np.unique(x, return_inverse=True)
    return Line(distinct, np.bincount(which, y) / np.bincount(which))


def _evenly(size: int, most: int) -> Integers:
    return np.unique(np.linspace(0, size - 1, most).round().astype(int))


def _own_lines(fit: MixedFit, grouping: Grouping, flagged: Mask) -> OwnLines:
    """Other predictors that vary within a level are held, and the dots move with them."""
    values = {name: _values(fit, name) for name in fit.spec.predictors}
    within = [name for name in values if grouping.varies_within(values[name])]
    axis = _axis(fit, grouping, within)
    held = [name for name in within if name != axis]
    shown = _evenly(len(grouping), _MOST_LEVELS)
    rows = np.flatnonzero(np.isin(grouping.codes, shown))
    rows = rows[_evenly(len(rows), _MOST_ROWS)]
    codes = np.searchsorted(shown, grouping.codes[rows])
    population = fit.population[rows]
    fixed = (
        marginal(fit, {name: values[name][rows] for name in values if name not in held}).value if held else population
    )
    fixed = np.where(np.isnan(fixed), population, fixed)
    own = fixed + _random_part(fit, grouping)[rows]
    x = (values[axis][rows] if axis else codes).astype(float)
    labels = grouping.labels(fit.frame)
    drawn = dots(x, fit.sample.y[rows] - population + fixed, fit.frame, rows, flagged[rows])
    drawn.level = codes
    return OwnLines(
        grouping.columns,
        len(grouping),
        axis,
        fit.frame.columns[axis].kind if axis else "",
        fit.model.levels.get(axis, ()) if axis else tuple(labels[code] for code in shown),
        drawn,
        [_through_means(x[codes == code], own[codes == code]) for code in range(len(shown))],
        partial=bool(held),
    )


def own_lines(fit: MixedFit, flagged: Mask) -> list[OwnLines]:
    return [_own_lines(fit, grouping, flagged) for grouping in fit.groupings[:_MOST_GROUPINGS]]


def effect_quantiles(fit: MixedFit, level: float) -> list[EffectQuantiles]:
    """The predicted effects are shrunk, so the line has their own SD and not the component's."""
    found = []
    for each, modes in zip(fit.components, fit.solution.modes):
        for parts, effects in zip(each.parts, modes.T):
            if len(effects) >= _FEWEST_FOR_QUANTILES and np.ptp(effects):
                ordered = np.sort(effects)
                shown = _evenly(len(ordered), _MOST_QUANTILES)
                band = qq_band(len(ordered), level)
                centre, low, high = ordered.mean() + ordered.std(ddof=1) * np.array(band)
                points = Line(qq_positions(ordered)[shown], ordered[shown])
                found.append(
                    EffectQuantiles(each.grouping.columns, parts, points, Line(band.centre, centre, (low, high)))
                )
    return found
