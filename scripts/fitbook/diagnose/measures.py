"""A fit's row in the models table, and its coefficients."""

import math

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.diagnose.hypotheses import loss_without, tested
from fitbook.fit.design import Design
from fitbook.fit.result import Fit
from fitbook.fit.sample import Sample
from fitbook.numerics.quantiles import quantiles
from fitbook.numerics.tails import f_test
from fitbook.tables import Row


def log_likelihood(fit: Fit) -> float:
    y, weights, mean = fit.sample.y, fit.sample.weights, fit.fitted
    if fit.spec.family == "robust" or fit.spec.errors == "quasi" or (fit.exact and fit.link == "identity"):
        return np.nan
    if fit.link == "identity":
        return float(np.log(weights).sum() - fit.n * (math.log(2 * math.pi * fit.deviance / fit.n) + 1)) / 2
    if fit.sample.trials is None:
        return float(weights @ (special.xlogy(y, mean) - mean - special.gammaln(y + 1)))
    trials, hits = np.round(fit.sample.trials), np.round(y * fit.sample.trials)
    ways = -np.log1p(trials) - special.betaln(hits + 1, trials - hits + 1)
    return float(
        weights / fit.sample.trials @ (ways + special.xlogy(hits, mean) + special.xlog1py(trials - hits, -mean))
    )


def criteria(fit: Fit, log_jacobian: float = 0.0) -> Row:
    log_lik, k = log_likelihood(fit) + log_jacobian, fit.rank + (fit.link == "identity")
    aic = 2 * k - 2 * log_lik
    aicc = aic + 2 * k * (k + 1) / (fit.n - k - 1) if fit.n > k + 1 else np.nan
    return {"log_lik": log_lik, "aic": aic, "aicc": aicc, "bic": k * math.log(fit.n) - 2 * log_lik}


def total_squares(sample: Sample) -> float:
    return float(sample.weights @ (sample.y - sample.weights @ sample.y / sample.weights.sum()) ** 2)


def against_flat(sample: Sample, rss: float, parameters: int) -> Row:
    """The F test of a curve against a horizontal line."""
    df, df_residual, total = max(parameters - 1, 1), len(sample.y) - parameters, total_squares(sample)
    if not np.ptp(sample.y):
        return {"df_model": df, "statistic": np.nan, "p_value": np.nan}
    statistic = float(max(total - rss, 0) / df / (np.float64(rss) / df_residual))
    return {"df_model": df, "statistic": statistic, "p_value": f_test(statistic, df, df_residual)}


def _explained(fit: Fit) -> Row:
    if isinstance(fit.model, Design):
        loss = loss_without(fit, fit.model, range(len(fit.model.terms.terms)))
        row = {"df_model": loss.df, **tested(fit, loss.df, loss.chi_squared)}
        explained, df_total = loss.deviance, fit.df_residual + loss.df
    else:
        row = against_flat(fit.sample, fit.deviance, fit.rank)
        explained, df_total = total_squares(fit.sample) - fit.deviance, fit.n - 1
    total = explained + fit.deviance
    if fit.link != "identity":
        return row | {"null_deviance": total}
    if fit.spec.family == "robust" or not np.ptp(fit.sample.y) or not total:
        return row
    adjusted = 1 - fit.deviance / total * df_total / fit.df_residual
    return row | {
        "ss_model": explained,
        "ss_total": total,
        "r_squared": explained / total,
        "adj_r_squared": adjusted,
    }


def measures(fit: Fit) -> Row:
    row = {"n": fit.n, "df_residual": fit.df_residual, "deviance": fit.deviance, **_explained(fit), **criteria(fit)}
    if fit.link == "identity":
        row |= {"sigma": fit.scale, "rss": fit.deviance}
    names = ("residual_min", "residual_q1", "residual_median", "residual_q3", "residual_max")
    return row | dict(zip(names, quantiles(fit.whitened, (0, 0.25, 0.5, 0.75, 1))))


def estimate_rows(fit: Fit, estimates: Floats, errors: Floats, critical: Floats | float) -> list[Row]:
    statistics = estimates / errors if not (fit.exact and np.isfinite(fit.df_tests)) else np.full(len(errors), np.nan)
    columns = {
        "estimate": estimates,
        "std_error": errors,
        "statistic": statistics,
        "p_value": fit.p_values(statistics),
        "conf_low": estimates - critical * errors,
        "conf_high": estimates + critical * errors,
    }
    return [dict(zip(columns, values)) for values in zip(*(column.tolist() for column in columns.values()))]


def coefficients(fit: Fit, level: float) -> list[Row]:
    errors = fit.std_errors(fit.to_terms)
    errors[[term in fit.flags for term in fit.terms]] = np.nan
    rows = estimate_rows(fit, fit.estimates, errors, fit.critical(level))
    return [{"term": term, **row, "flag": fit.flags.get(term, "")} for term, row in zip(fit.terms, rows)]
