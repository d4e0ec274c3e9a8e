"""Estimate linear functions of a fit's parameters: by Wald's formula or, for counts, from the likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypedDict, cast

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.infer.censored_likelihood import CensoredLikelihood
from fitbook.infer.likelihood import Likelihood, uses_likelihood
from fitbook.models.censored import CensoredFit
from fitbook.models.fit import Fit, Uncertainty
from fitbook.results.estimates import Coefficient
from fitbook.stacks import stacked


class EstimateFields(TypedDict):
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    conf_low: float
    conf_high: float
    df: float
    runs_off: bool


class _Columns(NamedTuple):
    """The first axis of a table of estimates."""

    estimate: Floats
    std_error: Floats
    statistic: Floats
    p_value: Floats
    conf_low: Floats
    conf_high: Floats
    df: Floats


def _p_values(statistics: Floats, df: Floats) -> Floats:
    return 2 * special.stdtr(df, -np.abs(statistics))


def _wald(estimates: Floats, uncertainty: Uncertainty, critical: Floats, untestable: bool) -> Floats:
    """The table, for the estimates of one fit or of a stack."""
    errors = uncertainty.error
    df = np.full(estimates.shape, uncertainty.df)
    statistics = np.full(estimates.shape, np.nan) if untestable else estimates / errors
    margins = critical * errors
    p_values = _p_values(statistics, df)
    return np.array(_Columns(estimates, errors, statistics, p_values, estimates - margins, estimates + margins, df))


@dataclass
class Estimator:
    fit: Fit[Any]
    level: float

    @cached_property
    def likelihood(self) -> Likelihood | CensoredLikelihood | None:
        if self.fit.distribution.censored:
            return CensoredLikelihood(cast(CensoredFit, self.fit))
        return Likelihood(self.fit) if uses_likelihood(self.fit) else None

    def by_likelihood(self, found: _Columns, gradients: Floats, critical: float, likelihood_ratio: bool) -> None:
        """Put its limits, and if asked its tests, in the place of Wald's."""
        assert self.likelihood
        offsets = found.estimate - gradients @ self.fit.params
        for limits, profiled in zip(
            (found.conf_low, found.conf_high), self.likelihood.limits(gradients, critical) + offsets
        ):
            limits[:] = np.where(np.isnan(profiled), limits, profiled)
        if likelihood_ratio:
            roots = self.likelihood.signed_roots(gradients)
            found.statistic[:] = np.where(np.isnan(roots), found.statistic, roots)
            found.p_value[:] = _p_values(found.statistic, found.df)

    def values(
        self,
        estimates: Floats,
        gradients: Floats,
        uncertainty: Uncertainty,
        critical: Floats | None = None,
        likelihood_ratio: bool = False,
    ) -> list[EstimateFields]:
        """`critical` widens the intervals so that they hold together. `likelihood_ratio` is for tests of counts."""
        if critical is None:
            critical = special.stdtrit(uncertainty.df, (1 + self.level) / 2)
        table = _wald(estimates, uncertainty, critical, self.fit.untestable)
        if self.likelihood:
            self.by_likelihood(_Columns(*table), gradients, float(np.max(critical)), likelihood_ratio)
        return [
            EstimateFields(
                estimate=e, std_error=s, statistic=t, p_value=p, conf_low=low, conf_high=high, df=d, runs_off=off
            )
            for (e, s, t, p, low, high, d), off in zip(table.T.tolist(), self.fit.runs_off(gradients).tolist())
        ]


def coefficients(estimators: list[Estimator]) -> list[list[Coefficient]]:
    """Of a stack of fits."""
    fits = [estimator.fit for estimator in estimators]
    level = estimators[0].level
    errors, df = np.empty((2, len(fits), len(fits[0].terms)))
    for place, fit in enumerate(fits):
        errors[place], df[place] = fit.uncertainty(fit.to_terms)
        if unestimated := {*fit.aliased, *fit.at_bound}:
            errors[place, [term in unestimated for term in fit.terms]] = np.nan
    distinct, which = np.unique(df, return_inverse=True)
    critical = special.stdtrit(distinct, (1 + level) / 2)[which]
    table = _wald(stacked([fit.estimates for fit in fits]), Uncertainty(errors, df), critical, fits[0].untestable)
    for place, (estimator, fit) in enumerate(zip(estimators, fits)):
        if estimator.likelihood:
            estimator.by_likelihood(_Columns(*table[:, place]), fit.to_terms, float(critical[place].max()), False)
        if (limits := fit.own_limits(level)) is not None:
            own = _Columns(*table[:, place])
            own.conf_low[:], own.conf_high[:] = limits
            own.df[:] = np.nan
    return [
        [
            Coefficient(
                term,
                estimate=e,
                std_error=s,
                statistic=t,
                p_value=p,
                conf_low=low,
                conf_high=high,
                df=d,
                gradient=gradient,
                runs_off=off,
            )
            for term, (e, s, t, p, low, high, d), gradient, off in zip(
                fit.terms, rows, fit.to_terms, fit.runs_off(fit.to_terms).tolist()
            )
        ]
        for fit, rows in zip(fits, table.transpose(1, 2, 0).tolist())
    ]
