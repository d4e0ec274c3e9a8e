"""A mixed model's variance components, and the precision that they add up to."""

import numpy as np

from fitbook.arrays import Floats
from fitbook.expressions.nodes import Name, unwrap
from fitbook.models.mixed import MixedFit
from fitbook.numerics.mixed_profile import profile_work, sd_limits
from fitbook.numerics.satterthwaite import sd_interval, variance_df
from fitbook.results.estimates import INTERCEPT, Estimate, Quantity, Role
from fitbook.results.variances import RESIDUAL, Variance

_MOST_WORK = 5e6  # a profile then takes seconds, and with so much data chi-squared gives the same limits
_SATTERTHWAITE = "satterthwaite"


def _set_sd(row: Estimate, variance: float, changes: Floats, level: float) -> None:
    row.estimate = float(np.sqrt(variance))
    if variance:
        row.df = float(variance_df(np.array(variance), changes))
        row.conf_low, row.conf_high = sd_interval(variance, row.df, level)


def _adds_up(fit: MixedFit) -> bool:
    """Whether every row has the same total variance. Under a random slope or weights each has its own."""
    return not fit.spec.weights and all(each.terms == [INTERCEPT] for each in fit.components)


def _of_effects(fit: MixedFit, level: float) -> list[Variance]:
    solution = fit.solution
    covariance = solution.effects_covariance
    rows: list[Variance] = []
    for each in fit.components:
        first = len(rows)
        for index, (term, parts) in enumerate(zip(each.terms, each.parts), first):
            row = Variance(each.grouping.name, term, each.grouping.columns, parts, len(each.grouping))
            _set_sd(row, covariance[index, index], solution.effects_changes[:, index, index], level)
            if index > first and each.terms[0] == INTERCEPT and row.sd and rows[first].sd:
                row.correlation = float(np.clip(covariance[index, first] / row.sd / rows[first].sd, -1, 1))
            rows.append(row)
    if profile_work(solution) <= _MOST_WORK:
        for row, low, high in zip(rows, *sd_limits(solution, level)):
            row.conf_low = float(low)
            row.conf_high = float(high)
    return rows


def variances(fit: MixedFit, level: float) -> list[Variance]:
    residual = Variance(RESIDUAL)
    _set_sd(residual, fit.solution.variance, fit.solution.variance_changes, level)
    rows = [*_of_effects(fit, level), residual]
    total = sum(row.variance for row in rows)
    for row in rows:
        if _adds_up(fit):
            row.share = row.variance / total
        if not row.parts:
            row.unit_of = fit.spec.response
    return rows


def _as_cv(sd: Quantity, fit: MixedFit, log_unit: float | None) -> Quantity | None:
    """In percent: of a lognormal response, or of a positive one that has a single mean."""
    values = np.array([sd.estimate, sd.conf_low, sd.conf_high])
    if log_unit:
        values = np.sqrt(np.expm1((log_unit * values) ** 2))
    elif isinstance(unwrap(fit.spec.response), Name) and not fit.spec.predictors and fit.sample.y.min() > 0:
        values = values / fit.estimates[0]
    else:
        return None
    cv = Quantity(Role.PRECISION_CV, f"{sd.name}_cv", method=_SATTERTHWAITE)
    cv.estimate, cv.conf_low, cv.conf_high = (100 * values).tolist()
    return cv


def precision(fit: MixedFit, log_unit: float | None, level: float) -> list[Quantity]:
    """The residual SD and the total one, with Satterthwaite's intervals. `log_unit` is that of a logged response."""
    if not _adds_up(fit):
        return []
    solution = fit.solution
    within, total = (
        Quantity(Role.PRECISION, name, method=_SATTERTHWAITE, unit_of=fit.spec.response)
        for name in ("repeatability", "intermediate_precision")
    )
    _set_sd(within, solution.variance, solution.variance_changes, level)
    changes = solution.variance_changes + np.trace(solution.effects_changes, axis1=1, axis2=2)
    _set_sd(total, solution.variance + solution.effects_covariance.trace(), changes, level)
    return [within, total, *filter(None, (_as_cv(sd, fit, log_unit) for sd in (within, total)))]
