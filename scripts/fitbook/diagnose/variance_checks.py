"""Is the scatter the same everywhere?"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers
from fitbook.diagnose import advice
from fitbook.diagnose.residuals import Residuals, ResidualStack
from fitbook.diagnose.verdicts import Outcome, Trial, Verdicts, judged, noted, skipped
from fitbook.models.design import Design
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.blocks import row_blocks
from fitbook.numerics.cells import Moments, cell_moments, combinations, levene, welch
from fitbook.numerics.least_squares import independent_columns, triangle_of_blocks
from fitbook.results.judgements import Check
from fitbook.results.measures import Significance
from fitbook.words import count

# The smallest departures that matter.
_SHARE_EXPLAINED = 0.01  # of the squared residuals' variance
_VARIANCE_RATIO = 1.5

_FEWEST_IN_A_LEVEL = 4  # for Breusch-Pagan on the design: in a pair the two squared residuals are equal by construction
_ALIASED = 1e-9  # of a column's length: with less outside the columns before it, it adds nothing
_EQUAL_SQUARES = 1e-9  # their range, in units of the residual variance
_UNSAFE_FOR_HC3 = 6  # rows in a level
_ROUNDING_VARIANCE = 1e-20  # of the residual variance: a cell with less holds identical values


def _allowed(fit: Fit[Any]) -> str:
    if fit.spec.errors == "HC3":
        return "The scatter is not constant; the HC3 standard errors allow for that."
    games_howell = fit.spec.contrasts == "games_howell"
    return "The scatter is not constant; the Games-Howell comparisons allow for that." if games_howell else ""


def _cells(fit: Fit[Any]) -> Integers:
    return combinations([np.asarray(fit.frame.columns[name].codes) for name in fit.model.levels])


def _every_cell_varies(fit: Fit[Any], moments: Moments) -> bool:
    return bool((moments.variances > _ROUNDING_VARIANCE * fit.scale**2).all())


def _advice(fit: Fit[Any]) -> str:
    one_factor = len(fit.model.levels) == len(fit.spec.predictors) == 1
    return advice.for_scatter(fit, one_factor and _every_cell_varies(fit, cell_moments(fit.pearson, _cells(fit))))


class _Regression(NamedTuple):
    df: int  # besides the constant
    share: float  # R²


def _on_fitted(squares: Floats, fitted: Floats) -> list[_Regression]:
    """For a stack: each fit's finite squares on its fitted values."""
    usable = np.isfinite(squares)
    fitted = fitted - fitted.mean(axis=1, keepdims=True)
    x, y = (
        np.where(usable, values - values.mean(axis=1, keepdims=True, where=usable), 0) for values in (fitted, squares)
    )
    spread = np.vecdot(x, x)
    varies = spread > _ALIASED**2 * np.vecdot(fitted * usable, fitted)
    return list(
        map(_Regression, varies.astype(int).tolist(), (np.vecdot(x, y) ** 2 / spread / np.vecdot(y, y)).tolist())
    )


def _on_design(squares: Floats, residuals: Residuals) -> _Regression:
    fit: Fit[Design] = residuals.fit
    y = squares - squares.mean()
    if fit.model.formula.intercept and not np.ptp(fit.root_weights):
        # The fit's basis spans the very same columns, which spares a copy of them and its decomposition.
        return _Regression(fit.rank - 1, float(np.sum((y @ residuals.basis) ** 2) / (y @ y)))
    columns = fit.model.matrix(fit.frame)
    ones = np.broadcast_to(1.0, len(y))
    blocks = row_blocks(*columns.shape)
    factor = triangle_of_blocks(np.column_stack([ones[rows], columns[rows], y[rows]]) for rows in blocks)
    kept, directions = independent_columns(factor[:, :-1], _ALIASED * np.linalg.norm(factor, axis=0))
    return _Regression(len(kept) - 1, float(np.sum((factor[:, -1] @ directions) ** 2) / (y @ y)))


def _is_sparse(fit: Fit[Any]) -> bool:
    return fit.independent_share < 1 or advice.smallest_level(fit) < min(_FEWEST_IN_A_LEVEL, fit.n)


def _breusch_pagan(fit: Fit[Any], sparse: bool, squares_range: float, regression: _Regression) -> Outcome:
    if squares_range < 0:
        return skipped(CheckName.BREUSCH_PAGAN, "no row has a residual")
    if regression.df < 1 or fit.df_residual < 3:
        return skipped(CheckName.BREUSCH_PAGAN, "there are too few rows or no predictors")
    share = regression.share if squares_range > _EQUAL_SQUARES else np.nan
    statistic = (fit.df_residual * fit.independent_share if sparse else fit.n) * share
    test = Significance(statistic, special.chdtrc(regression.df, statistic))
    words = Verdicts(
        f"No change in the scatter was detected{' along the fitted values' if sparse else ''}.",
        "The scatter is not constant, so standard errors and intervals may be off.",
        _advice(fit) if test.suspicious else "",
    )
    return Trial(CheckName.BREUSCH_PAGAN, test, share > _SHARE_EXPLAINED, words, _allowed(fit))


def breusch_pagan(stack: ResidualStack) -> Iterator[Outcome]:
    """Koenker's form: n R² of the squared residuals on the design, or on a curve's fitted values.

    Where levels have few rows the design would explain the squares whatever the data. They are then taken on the
    fitted values, and count as many as there are residual degrees of freedom.
    """
    sparse = list(map(_is_sparse, stack.fits))
    squares = (stack.scatter / stack.scale[:, None]) ** 2
    if any(sparse):
        squares[sparse] = stack.normal[sparse] ** 2
    finite = np.isfinite(squares)
    ranges = squares.max(axis=1, where=finite, initial=-1) - squares.min(axis=1, where=finite, initial=np.inf)
    on_design = [not each and bool(fit.model.term_parts) for each, fit in zip(sparse, stack.fits)]
    regressions = [] if all(on_design) else _on_fitted(squares, stack.fitted)
    for place, own in enumerate(stack.each()):
        regression = _on_design(squares[place], own) if on_design[place] else regressions[place]
        yield _breusch_pagan(own.fit, sparse[place], ranges[place], regression)


def _levene(residuals: Residuals, cells: Integers, moments: Moments) -> Check | Trial:
    fit = residuals.fit
    if np.median(moments.counts) < 3:
        return skipped(CheckName.LEVENE, "most groups have fewer than three rows")
    ratio = levene(residuals.scatter, cells)
    # The residuals of one subject partly mirror each other, and so count as fewer.
    share = fit.independent_share
    ratio = ratio._replace(statistic=ratio.statistic * share, df_residual=ratio.df_residual * share)
    test = Significance(ratio.statistic, ratio.p_value)
    sizeable = bool(np.nanmax(moments.variances) > _VARIANCE_RATIO * np.nanmin(moments.variances))
    words = Verdicts(
        "No difference between the groups' variances was detected.",
        "The groups' variances differ, so standard errors and intervals may be off.",
        _advice(fit) if test.suspicious else "",
    )
    return Trial(CheckName.LEVENE, test, sizeable, words, _allowed(fit))


def _welch(fit: Fit[Any], cells: Integers, moments: Moments) -> Check:
    means = cell_moments(fit.sample.y - fit.sample.y[0], cells).means  # shifted, to keep the digits that differ
    test = welch(moments._replace(means=means))
    lead = "Without assuming equal variances, the means"
    words = Verdicts(f"{lead} do not differ detectably.", f"{lead} differ.")
    return noted(CheckName.WELCH, Significance(test.statistic, test.p_value), words)


def equal_variances(residuals: Residuals) -> list[Check | Trial]:
    """Levene's test about the cells' medians, and for one factor Welch's test, which needs no equal variances."""
    fit = residuals.fit
    if not fit.model.levels:
        return []
    cells = _cells(fit)
    moments = cell_moments(residuals.scatter, cells)
    checks = [_levene(residuals, cells, moments)]
    ordinary = fit.family.sums_of_squares and not fit.spec.weights
    if len(fit.spec.predictors) == 1 and ordinary and _every_cell_varies(fit, moments):
        checks.append(_welch(fit, cells, moments))
    return checks


def sandwich_rows(residuals: Residuals) -> list[Check | Trial]:
    """HC3 estimates each level's variance from its own rows, and a test of several levels trusts them all at once."""
    fit = residuals.fit
    if fit.spec.errors != "HC3" or not any(len(levels) > 2 for levels in fit.model.levels.values()):
        return []
    fewest = advice.smallest_level(fit)
    words = Verdicts(
        "Each level has enough rows for HC3.",
        f"A level has only {count(fewest, 'row')}. With so few, HC3 finds effects in pure noise: its tests are void.",
        "Remove errors: HC3.",
    )
    return [judged(CheckName.HC3_ROWS, fewest, fewest < _UNSAFE_FOR_HC3, words)]
