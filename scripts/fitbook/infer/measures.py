"""A fit's row in the models table."""

import math
from typing import Any

import numpy as np

from fitbook.infer.hypotheses import loss_without, null_deviance, term_test
from fitbook.models.family import Analysis
from fitbook.models.fit import Fit
from fitbook.models.sample import Sample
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


def total_squares(sample: Sample) -> float:
    return float(sample.weights @ (sample.y - sample.weights @ sample.y / sample.weights.sum()) ** 2)


def against_flat(sample: Sample, rss: float, parameters: int) -> Significance:
    """The F test of a curve against a horizontal line."""
    if not np.ptp(sample.y):
        return Significance()
    df = max(parameters - 1, 1)
    df_residual = len(sample.y) - parameters
    statistic = float(max(total_squares(sample) - rss, 0) / df / (np.float64(rss) / df_residual))
    return Significance(statistic, f_test(statistic, df, df_residual))


def _add_shares(found: Measures, fit: Fit[Any], explained: float, df_total: int) -> None:
    total = explained + fit.deviance
    if fit.distribution.resistant or not np.ptp(fit.sample.y) or not total:
        return
    found.ss_model = explained
    found.ss_total = total
    found.r_squared = explained / total
    found.adj_r_squared = 1 - fit.deviance / total * df_total / fit.df_residual


def measures(fit: Fit[Any]) -> Measures:
    lowest, lower, median, upper, highest = quantiles(fit.whitened, (0, 0.25, 0.5, 0.75, 1))
    found = Measures(fit.n, fit.df_residual, fit.deviance, *criteria(fit), lowest, lower, median, upper, highest)
    found.family = fit.spec.family
    found.df_denominator = fit.df_tests
    found.max_leverage = float(fit.leverage.max())
    if not fit.distribution.discrete:
        found.sigma = fit.scale
        found.rss = fit.deviance
    if not fit.family.sums_of_squares:
        found.rss = found.deviance = np.nan
    if Analysis.TERMS in fit.family.analyses:
        loss = loss_without(fit, range(len(fit.model.formula.terms)))
        test = term_test(fit, "", loss)
        found.df_model = test.df
        found.df_denominator = test.df_denominator
        found.statistic = test.statistic
        found.p_value = test.p_value
        if fit.distribution.discrete:
            found.null_deviance = null_deviance(fit, loss)
        elif fit.family.sums_of_squares:
            _add_shares(found, fit, loss.deviance, fit.df_residual + loss.df)
    if Analysis.CURVE in fit.family.analyses:
        found.df_model = max(fit.rank - 1, 1)
        found.statistic, found.p_value = against_flat(fit.sample, fit.deviance, fit.rank)
        _add_shares(found, fit, total_squares(fit.sample) - fit.deviance, fit.n - 1)
    return found
