"""The series of a model's main figures: its data with the fit, and its groups."""

from collections.abc import Mapping

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.config.families import SIGMOIDS
from fitbook.diagnose.contrasts import factor_terms
from fitbook.diagnose.predict import bands, factor_levels, numeric_predictors, predict, typical_rows
from fitbook.expressions.nodes import Name, is_call, names, unwrap
from fitbook.findings import Dots, Line, Spread, Trend
from fitbook.fit.design import Design, level_codes
from fitbook.fit.result import Fit, inverse_link

MOST_DOTS = 2_000
MOST_LINES = 8
_MOST_EFFECTS = 12


def shown_rows(size: int, flagged: Mask, *extremes: Floats) -> Integers:
    """All rows or, of very many, a fixed random sample with the flagged and the most extreme ones."""
    if size <= MOST_DOTS:
        return np.arange(size)
    chosen = [np.random.default_rng(0).choice(size, MOST_DOTS, replace=False), np.flatnonzero(flagged)[:300]]
    for values in map(np.nan_to_num, extremes):
        ends = np.argpartition(values, [40, size - 40])
        chosen += [ends[:40], ends[-40:]]
    return np.unique(np.concatenate(chosen))


def dots(x: Floats, y: Floats, rows: Integers, flagged: Mask, interest: Floats, level: Integers | None = None) -> Dots:
    """Flagged rows carry their numbers, and so do the three of most `interest`, if that is above 1."""
    order = np.argsort(-np.where(flagged, 1e9, np.nan_to_num(interest)), kind="stable")[
        : max(3, min(int(flagged.sum()), 8))
    ]
    return Dots(x, y, rows, flagged, order[flagged[order] | (interest[order] > 1)], level)


def _line(fit: Fit, varied: dict[str, Floats], x: Floats, level: float, partial: bool) -> Line:
    found = bands(fit, typical_rows(fit, varied), level, factor_levels(fit).keys() - varied.keys())
    prediction = (found["pred_low"], found["pred_high"]) if "pred_low" in found and not partial else None
    return Line(x, found["estimate"], (found["conf_low"], found["conf_high"]), prediction)


def _grid(x: Floats, logarithmic: bool) -> Floats:
    if logarithmic:
        return np.concatenate([([0.0] if (x == 0).any() else []), np.geomspace(x[x > 0].min(), x.max(), 70)])
    grid = np.linspace(x.min(), x.max(), 50)
    # Logarithms and powers bend sharply near zero.
    return np.union1d(grid, np.geomspace(x.min(), x.max(), 16)[1:-1]) if 0 < 10 * x.min() < x.max() else grid


def _on_log_axis(fit: Fit, x: Floats) -> bool:
    if fit.spec.family in SIGMOIDS:
        return isinstance(unwrap(fit.spec.right), Name)
    return (
        is_call(fit.spec.right, "log", "log2", "log10")
        and x.min() > 0
        and (fit.link == "logit" or x.max() > 100 * x.min())
    )


def _adjusted(fit: Fit, varied: Mapping[str, Floats | Integers], rows: Integers) -> Floats:
    """Partial residuals: the fit with the other predictors at their means, plus each row's residual."""
    effect = predict(fit, typical_rows(fit, varied), factor_levels(fit).keys() - varied.keys()).value
    if fit.link == "log":
        return np.exp(effect) * (fit.sample.y / fit.fitted)[rows]
    shifted = inverse_link(fit.link, effect) + fit.residuals[rows]
    return np.clip(shifted, 0, 1) if fit.link == "logit" else shifted


def trends(fits: dict[str, Fit], rows: Integers, flagged: Mask, level: float) -> list[Trend]:
    fit = fits["all"]
    numeric, factors = numeric_predictors(fit), factor_levels(fit)
    few_levels = len(factors) == 1 and (len(*factors.values()) <= MOST_LINES or not isinstance(fit.model, Design))
    partial = len(numeric) > 1 or (bool(factors) and not few_levels)
    factor = next(iter(factors)) if few_levels and not (partial and isinstance(fit.model, Design)) else ""
    if isinstance(fit.model, Design):
        numeric = [
            name for name in numeric if any(name in names(part) for term in fit.model.terms.terms for part in term)
        ]
    found = []
    for name in numeric[:_MOST_EFFECTS]:
        x, levels = fit.frame.numbers(name), factors.get(factor, ())
        codes = level_codes(fit.frame, factor, levels) if factor else np.zeros(fit.n, int)
        logarithmic, lines = _on_log_axis(fit, x), dict[str, list[Line]]()
        for key, each in fits.items():
            if factor and factor_levels(each)[factor] != levels:
                continue
            grids = [_grid(x[codes == code], logarithmic) for code in range(max(len(levels), 1))]
            points = [
                {name: grid} | ({factor: np.full(len(grid), code)} if factor else {}) for code, grid in enumerate(grids)
            ]
            lines[key] = [_line(each, varied, varied[name], level, partial or bool(factor)) for varied in points]
        y = (
            _adjusted(fit, {name: x[rows]} | ({factor: codes[rows]} if factor else {}), rows)
            if partial
            else fit.sample.y[rows]
        )
        drawn = dots(
            x[rows], y, fit.frame.rows[rows], flagged[rows], np.zeros(len(rows)), codes[rows] if factor else None
        )
        if np.isfinite(y).any():
            found.append(Trend(name, fit.frame.columns[name].kind, drawn, lines, factor, levels, logarithmic, partial))
    return found


def spreads(fit: Fit, rows: Integers, flagged: Mask) -> list[Spread]:
    found = []
    for cells in list(factor_terms(fit))[:_MOST_EFFECTS]:
        partial, position = set(fit.spec.predictors) != cells.grid.keys(), cells.of_row[rows]
        y = (
            _adjusted(fit, {name: codes[position] for name, codes in cells.grid.items()}, rows)
            if partial
            else fit.sample.y[rows]
        )
        found.append(
            Spread(
                cells.term,
                dots(position.astype(float), y, fit.frame.rows[rows], flagged[rows], np.zeros(len(rows))),
                partial,
            )
        )
    return found
