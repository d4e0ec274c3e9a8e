"""Estimate linear functions of a fit's parameters: by Wald's formula or, for counts, from the likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, cast

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.infer.censored_likelihood import CensoredLikelihood
from fitbook.infer.likelihood import Likelihood, uses_likelihood
from fitbook.models.censored import CensoredFit
from fitbook.models.fit import Fit, Uncertainty
from fitbook.results.estimates import Coefficient


class Values(TypedDict):
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    conf_low: float
    conf_high: float
    df: float
    runs_off: bool


@dataclass
class Estimator:
    fit: Fit[Any]
    level: float

    @cached_property
    def likelihood(self) -> Likelihood | CensoredLikelihood | None:
        if self.fit.distribution.censored:
            return CensoredLikelihood(cast(CensoredFit, self.fit))
        return Likelihood(self.fit) if uses_likelihood(self.fit) else None

    def values(
        self,
        estimates: Floats,
        gradients: Floats,
        uncertainty: Uncertainty,
        critical: Floats | None = None,
        likelihood_ratio: bool = False,
    ) -> list[Values]:
        """`critical` widens the intervals so that they hold together. `likelihood_ratio` is for tests of counts."""
        fit = self.fit
        if critical is None:
            critical = special.stdtrit(uncertainty.df, (1 + self.level) / 2)
        limits = estimates + np.outer([-1, 1], critical * uncertainty.error)
        statistics = np.full(len(estimates), np.nan) if fit.untestable else estimates / uncertainty.error
        if self.likelihood:
            offsets = estimates - gradients @ fit.params
            profiled = self.likelihood.limits(gradients, float(np.max(critical))) + offsets
            limits = np.where(np.isnan(profiled), limits, profiled)
            if likelihood_ratio:
                roots = self.likelihood.signed_roots(gradients)
                statistics = np.where(np.isnan(roots), statistics, roots)
        df = np.broadcast_to(uncertainty.df, len(estimates))
        p_values = 2 * special.stdtr(df, -np.abs(statistics))
        columns = np.array([estimates, uncertainty.error, statistics, p_values, *limits, df])
        return [
            Values(estimate=e, std_error=s, statistic=t, p_value=p, conf_low=low, conf_high=high, df=d, runs_off=off)
            for (e, s, t, p, low, high, d), off in zip(columns.T.tolist(), fit.runs_off(gradients).tolist())
        ]

    def coefficients(self) -> list[Coefficient]:
        fit = self.fit
        uncertainty = fit.uncertainty(fit.to_terms)
        unestimated = {*fit.aliased, *fit.at_bound}
        uncertainty.error[[term in unestimated for term in fit.terms]] = np.nan
        found = self.values(fit.estimates, fit.to_terms, uncertainty)
        if (limits := fit.own_limits(self.level)) is not None:
            for own, (low, high) in zip(found, limits.T.tolist()):
                own.update({"conf_low": low, "conf_high": high, "df": np.nan})
        return [Coefficient(term, gradient=row, **own) for term, row, own in zip(fit.terms, fit.to_terms, found)]
