"""Is the scatter the same everywhere?"""

from typing import Any

import numpy as np
from scipy import special

from fitbook.arrays import Integers
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.verdicts import Verdicts, allowed_for, noted, skipped, tested
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.cells import Moments, cell_moments, levene, welch
from fitbook.numerics.least_squares import independent_columns, triangle
from fitbook.results.judgements import Check
from fitbook.results.measures import Significance

# The smallest departures that matter.
_SHARE_EXPLAINED = 0.01  # of the squared residuals' variance
_VARIANCE_RATIO = 1.5

_ROUNDING_VARIANCE = 1e-20  # of the residual variance: a cell with less holds identical values


def _advice(fit: Fit[Any]) -> str:
    spec = fit.spec
    if fit.distribution.resistant:
        return "Give weights that fall as the scatter grows."
    if not fit.numeric_predictors:
        return "Set contrasts: games_howell." if len(spec.predictors) == 1 and not spec.weights else "Set errors: HC3."
    growing = np.mean((fit.fitted - fit.fitted.mean()) * fit.pearson**2) > 0
    if growing and fit.fitted.min() > 0 and not spec.weights:
        return "Set weights: 1 / fitted^2 if the scatter grows in proportion to the response, or errors: HC3."
    return f"Set errors: HC3{', or change weights' if spec.weights else ''}."


def _allowing(fit: Fit[Any], check: Check) -> Check:
    allowed = fit.spec.errors == "HC3" or fit.spec.contrasts == "games_howell"
    method = "HC3 standard errors" if fit.spec.errors == "HC3" else "Games-Howell comparisons"
    return allowed_for(check, allowed, f"The scatter is not constant; the {method} allow for that.")


def breusch_pagan(residuals: Residuals) -> Check:
    """Koenker's form: n R² of the squared residuals on the design, or on a curve's fitted values."""
    fit = residuals.fit
    squares = (fit.pearson / fit.scale) ** 2
    factor = triangle(np.column_stack([np.ones(fit.n), fit.model.variance_regressors(fit), squares - squares.mean()]))
    kept, directions = independent_columns(factor[:, :-1], 1e-9 * np.linalg.norm(factor, axis=0))
    if len(kept) < 2 or fit.df_residual < 3:
        return skipped(CheckName.BREUSCH_PAGAN, "there are too few rows or no predictors")
    share = np.sum((factor[:, -1] @ directions) ** 2) / np.sum(factor[:, -1] ** 2) if np.ptp(squares) > 1e-9 else np.nan
    words = Verdicts(
        "The scatter is about the same everywhere.",
        "The scatter is not constant, so standard errors and intervals may be off.",
        _advice(fit),
    )
    test = Significance(fit.n * share, special.chdtrc(len(kept) - 1, fit.n * share))
    return _allowing(fit, tested(CheckName.BREUSCH_PAGAN, test, share > _SHARE_EXPLAINED, words))


def _levene(fit: Fit[Any], cells: Integers, moments: Moments) -> Check:
    if moments.counts.max() < 3:
        return skipped(CheckName.LEVENE, "no group has three rows")
    test = levene(fit.pearson, cells)
    sizeable = bool(np.nanmax(moments.variances) > _VARIANCE_RATIO * np.nanmin(moments.variances))
    words = Verdicts("The groups have similar variances.", "The groups' variances differ.", _advice(fit))
    return _allowing(fit, tested(CheckName.LEVENE, Significance(test.statistic, test.p_value), sizeable, words))


def _welch(fit: Fit[Any], cells: Integers, moments: Moments) -> Check:
    means = cell_moments(fit.sample.y - fit.sample.y[0], cells).means  # shifted, to keep the digits that differ
    test = welch(moments._replace(means=means))
    lead = "Without assuming equal variances, the means"
    words = Verdicts(f"{lead} do not differ detectably.", f"{lead} differ.")
    return noted(CheckName.WELCH, Significance(test.statistic, test.p_value), words)


def equal_variances(residuals: Residuals) -> list[Check]:
    """Levene's test about the cells' medians, and for one factor Welch's test, which needs no equal variances."""
    fit = residuals.fit
    if not fit.model.levels:
        return []
    codes = np.array([fit.frame.columns[name].codes for name in fit.model.levels])
    cells = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    moments = cell_moments(fit.pearson, cells)
    checks = [_levene(fit, cells, moments)]
    every_cell_varies = (moments.variances > _ROUNDING_VARIANCE * fit.scale**2).all()
    if len(fit.spec.predictors) == 1 and not fit.spec.weights and every_cell_varies:
        checks.append(_welch(fit, cells, moments))
    return checks
