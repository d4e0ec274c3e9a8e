"""A fit's row in the models table."""

import math
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.infer.hypotheses import loss_without, null_deviance, term_test
from fitbook.models.design import Design
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.models.stack import Stack
from fitbook.numerics.quantiles import quantiles
from fitbook.numerics.tails import f_test
from fitbook.results.measures import Criteria, Measures, Significance


def criteria(fit: Fit[Any], log_jacobian: float = 0.0) -> Criteria:
    log_lik = fit.log_likelihood + log_jacobian
    if fit.restricted:
        return Criteria(log_lik, np.nan, np.nan, np.nan)
    k = fit.parameter_count
    aic = 2 * k - 2 * log_lik
    aicc = aic + 2 * k * (k + 1) / (fit.n - k - 1) if fit.n > k + 1 else np.nan
    return Criteria(log_lik, aic, aicc, k * math.log(fit.n) - 2 * log_lik)


def total_squares(y: Floats, weights: Floats) -> Floats:
    """About the mean, for one sample or a stack."""
    mean = np.vecdot(weights, y) / weights.sum(axis=-1)
    return np.vecdot(weights, (y - mean[..., None]) ** 2)


def against_flat(total: float, rss: float, rows: int, parameters: int) -> Significance:
    """The F test of a curve against a horizontal line, for a response that varies."""
    df = max(parameters - 1, 1)
    statistic = float(max(total - rss, 0) / df / (np.float64(rss) / (rows - parameters)))
    return Significance(statistic, f_test(statistic, df, rows - parameters))


def _add_shares(found: Measures, fit: Fit[Any], explained: float, df_total: int) -> None:
    total = explained + fit.deviance
    if fit.distribution.resistant or not total:
        return
    found.ss_model = explained
    found.ss_total = total
    found.r_squared = explained / total
    found.adj_r_squared = 1 - fit.deviance / total * df_total / fit.df_residual


def _of_any_fit(fit: Fit[Any], quartiles: list[float], max_leverage: float) -> Measures:
    lowest, lower, median, upper, highest = quartiles
    found = Measures(fit.n, fit.df_residual, fit.deviance, *criteria(fit), lowest, lower, median, upper, highest)
    found.family = fit.spec.family
    found.df_denominator = fit.df_tests
    found.max_leverage = max_leverage
    if not fit.distribution.discrete:
        found.sigma = fit.scale
        found.rss = fit.deviance
    if not fit.family.sums_of_squares:
        found.rss = found.deviance = np.nan
    return found


def _add_terms_test(found: Measures, fit: Fit[Design], varies: bool) -> None:
    loss = loss_without(fit, range(len(fit.model.formula.terms)))
    test = term_test(fit, "", loss)
    found.df_model = test.df
    found.df_denominator = test.df_denominator
    found.statistic = test.statistic
    found.p_value = test.p_value
    if fit.distribution.discrete:
        found.null_deviance = null_deviance(fit, loss)
    elif fit.family.sums_of_squares and varies:
        _add_shares(found, fit, loss.deviance, fit.df_residual + loss.df)


def _add_curve_test(found: Measures, fit: Fit[Any], varies: bool, total: float) -> None:
    found.df_model = max(fit.rank - 1, 1)
    if varies:
        found.statistic, found.p_value = against_flat(total, fit.deviance, found.n, fit.rank)
        _add_shares(found, fit, total - fit.deviance, found.n - 1)


def measures(stack: Stack) -> list[Measures]:
    quartiles = quantiles(stack.whitened, (0, 0.25, 0.5, 0.75, 1)).tolist()
    found = list(map(_of_any_fit, stack.fits, quartiles, stack.leverage.max(axis=1).tolist()))
    analyses = stack.first.family.analyses
    if AnalysisName.TERMS in analyses:
        for own, fit, varies in zip(found, stack.fits, stack.varies):
            _add_terms_test(own, fit, varies)
    if AnalysisName.CURVE in analyses:
        for own, fit, varies, total in zip(
            found, stack.fits, stack.varies, total_squares(stack.y, stack.weights).tolist()
        ):
            _add_curve_test(own, fit, varies, total)
    return found
