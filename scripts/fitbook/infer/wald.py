"""Tests and intervals from an estimate and its standard error."""

from typing import Any, TypedDict

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.models.fit import Fit, Uncertainty
from fitbook.results.estimates import Coefficient


class Wald(TypedDict):
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    conf_low: float
    conf_high: float


def wald(fit: Fit[Any], estimates: Floats, uncertainty: Uncertainty, margins: Floats) -> list[Wald]:
    statistics = np.full(len(estimates), np.nan) if fit.untestable else estimates / uncertainty.error
    p_values = 2 * special.stdtr(uncertainty.df, -np.abs(statistics))
    columns = np.array([estimates, uncertainty.error, statistics, p_values, estimates - margins, estimates + margins])
    return [
        Wald(estimate=estimate, std_error=error, statistic=statistic, p_value=p_value, conf_low=low, conf_high=high)
        for estimate, error, statistic, p_value, low, high in columns.T.tolist()
    ]


def coefficients(fit: Fit[Any], level: float) -> list[Coefficient]:
    uncertainty = fit.uncertainty(fit.to_terms)
    unestimated = {*fit.aliased, *fit.at_bound}
    uncertainty.error[[term in unestimated for term in fit.terms]] = np.nan
    tests = wald(fit, fit.estimates, uncertainty, uncertainty.margin(level))
    return [Coefficient(term, **test) for term, test in zip(fit.terms, tests)]
