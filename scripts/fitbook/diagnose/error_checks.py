"""Do the errors behave as assumed? Normality, constant variance, independence and dispersion."""

import numpy as np
from scipy import special, stats

from fitbook.arrays import Floats, Integers
from fitbook.diagnose.predict import factor_levels, numeric_predictors
from fitbook.diagnose.verdicts import ALPHA, skipped, tested
from fitbook.fit.design import Design
from fitbook.fit.result import Fit
from fitbook.numerics.cells import Moments, cell_moments, levene, welch
from fitbook.numerics.durbin_watson import durbin_watson_p_value
from fitbook.numerics.least_squares import independent_columns, triangle
from fitbook.tables import Row

_ROUNDING_VARIANCE = 1e-20  # of the residual variance: a cell with less holds identical values


def quantile_residuals(fit: Fit) -> Floats:
    """Dunn and Smyth's: standard normal if the model is right. The draws follow the values, not the row order."""
    y, mean = fit.sample.y, fit.fitted
    if fit.sample.trials is None:
        below, upto = np.where(y > 0, special.pdtr(y - 1, mean), 0), special.pdtr(y, mean)
    else:
        trials, hits = np.round(fit.sample.trials).astype(int), np.round(y * fit.sample.trials)
        below, upto = np.where(hits > 0, special.bdtr(hits - 1, trials, mean), 0), special.bdtr(hits, trials, mean)
    draws = np.empty(fit.n)
    draws[np.lexsort((y, mean.astype(np.float32)))] = np.random.default_rng(0).random(fit.n)
    return special.ndtri(np.clip(below + draws * (upto - below), 1e-15, 1 - 1e-15))


def shapiro_wilk(fit: Fit, standardized: Floats) -> Row:
    values = standardized[np.isfinite(standardized)]
    if len(values) < 3 or fit.df_residual < 3:
        return skipped("shapiro_wilk", "there are too few rows")
    statistic, p_value = stats.shapiro(values)
    advice = "Look for outliers, or transform the response with log()."
    if fit.spec.family == "linear":
        advice = "Look for outliers, transform the response with log(), or set family: robust."
    row = tested(
        "shapiro_wilk",
        statistic,
        p_value,
        statistic < 0.99,
        "The residuals are consistent with a normal distribution.",
        "The residuals are not normally distributed, so intervals and p-values are approximate.",
        advice if fit.link == "identity" else "Look for a missing predictor, or for overdispersion.",
    )
    return _handled(row, fit.spec.family == "robust", "The residuals are not normal; the robust fit allows for that.")


def _handled(row: Row, handled: bool, verdict: str) -> Row:
    return row | {"result": "info", "verdict": verdict, "advice": ""} if handled and row["result"] == "warn" else row


def _variance_advice(fit: Fit) -> str:
    if fit.spec.family == "robust":
        return "Give weights that fall as the scatter grows."
    if not numeric_predictors(fit):
        return (
            "Set "
            f"{'contrasts: games_howell' if len(fit.spec.predictors) == 1 and not fit.spec.weights else 'errors: HC3'}."
        )
    growing = np.mean((fit.fitted - fit.fitted.mean()) * fit.pearson**2) > 0
    if growing and fit.fitted.min() > 0 and not fit.spec.weights:
        return "Set weights: 1 / fitted^2 if the scatter grows in proportion to the response, or errors: HC3."
    return f"Set errors: HC3{', or change weights' if fit.spec.weights else ''}."


def _allowing_for_variance(fit: Fit, row: Row) -> Row:
    allowed = fit.spec.errors == "HC3" or fit.spec.contrasts == "games_howell"
    method = "HC3 standard errors" if fit.spec.errors == "HC3" else "Games-Howell comparisons"
    return _handled(row, allowed, f"The scatter is not constant; the {method} allow for that.")


def breusch_pagan(fit: Fit) -> Row:
    """Koenker's form: n R² of the squared residuals on the design, or on a curve's fitted values."""
    columns = (
        fit.model.matrix(fit.frame) if isinstance(fit.model, Design) else (fit.fitted - fit.fitted.mean())[:, None]
    )
    squares = (fit.pearson / fit.scale) ** 2
    factor = triangle(np.column_stack([np.ones(fit.n), columns, squares - squares.mean()]))
    kept, directions = independent_columns(factor[:, :-1], 1e-9 * np.linalg.norm(factor, axis=0))
    if len(kept) < 2 or fit.df_residual < 3:
        return skipped("breusch_pagan", "there are too few rows or no predictors")
    share = np.sum((factor[:, -1] @ directions) ** 2) / np.sum(factor[:, -1] ** 2) if np.ptp(squares) > 1e-9 else np.nan
    row = tested(
        "breusch_pagan",
        fit.n * share,
        special.chdtrc(len(kept) - 1, fit.n * share),
        share > 0.01,
        "The scatter is about the same everywhere.",
        "The scatter is not constant, so standard errors and intervals may be off.",
        _variance_advice(fit),
    )
    return _allowing_for_variance(fit, row)


def durbin_watson(fit: Fit, basis: Floats) -> Row:
    if fit.df_residual < 3:
        return skipped("durbin_watson", "there are too few rows")
    statistic = float(np.sum(np.diff(fit.pearson) ** 2) / fit.deviance)
    return tested(
        "durbin_watson",
        statistic,
        durbin_watson_p_value(statistic, basis),
        statistic < 1.8,
        "Neighbouring rows do not have similar residuals.",
        "Neighbouring rows have similar residuals, so the intervals may be too narrow.",
        "If the file is sorted by a predictor, check the shape; otherwise add the run order or batch to the model.",
    )


def _levene(fit: Fit, cells: Integers, residuals: Moments) -> Row:
    if residuals.counts.max() < 3:
        return skipped("levene", "no group has three rows")
    test = levene(fit.pearson, cells)
    row = tested(
        "levene",
        test.statistic,
        test.p_value,
        bool(np.nanmax(residuals.variances) > 1.5 * np.nanmin(residuals.variances)),
        "The groups have similar variances.",
        "The groups' variances differ.",
        _variance_advice(fit),
    )
    return _allowing_for_variance(fit, row)


def _welch(fit: Fit, cells: Integers, residuals: Moments) -> Row:
    means = cell_moments(fit.sample.y - fit.sample.y[0], cells).means  # shifted, to keep the digits that differ
    test = welch(residuals._replace(means=means))
    outcome = "differ" if test.p_value < ALPHA else "do not differ detectably"
    return {
        "check": "welch",
        "statistic": test.statistic,
        "p_value": test.p_value,
        "result": "info",
        "verdict": f"Without assuming equal variances, the means {outcome}.",
    }


def equal_variances(fit: Fit) -> list[Row]:
    """Levene's test about the cells' medians, and for one factor Welch's test, which needs no equal variances."""
    if not (factors := factor_levels(fit)) or not isinstance(fit.model, Design):
        return []
    cells = np.unique([fit.frame.columns[name].codes for name in factors], axis=1, return_inverse=True)[1].ravel()
    residuals = cell_moments(fit.pearson, cells)
    rows = [_levene(fit, cells, residuals)]
    every_cell_varies = (residuals.variances > _ROUNDING_VARIANCE * fit.scale**2).all()
    if len(fit.spec.predictors) == 1 and not fit.spec.weights and every_cell_varies:
        rows.append(_welch(fit, cells, residuals))
    return rows


def dispersion(fit: Fit) -> Row:
    if fit.sample.trials is not None and fit.sample.trials.max() <= 1:
        return skipped("dispersion", "single yes-or-no outcomes cannot show overdispersion")
    squares = float(np.sum(fit.pearson**2))
    row = tested(
        "dispersion",
        ratio := squares / fit.df_residual,
        special.chdtrc(fit.df_residual, squares),
        ratio > 1.1,
        "The counts vary no more than the model expects.",
        f"The counts vary {ratio:.1f} times as much as the model expects, so the intervals are too narrow.",
        "Set errors: quasi.",
    )
    return _handled(
        row, fit.spec.errors != "classical", "The counts are overdispersed; the standard errors allow for that."
    )
