"""Why did a check fail? Two causes show only in a second fit: a constant CV, and more outliers than screening finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitbook.arrays import Mask
from fitbook.errors import FitbookError
from fitbook.models.fit import Fit
from fitbook.models.stack import Stack
from fitbook.numerics.stepwise import most_steps
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Check
from fitbook.screen.rout import rout
from fitbook.stacks import succeeded

_ROWS_FOR_A_SECOND_FIT = range(8, 500)
_WIDE_RANGE = 20  # from the smallest response to the largest
_FAR_MORE_LIKELY = 5  # in the log-likelihood
_LARGEST_CV = 0.4  # a fit that misses by more than this share has the wrong shape
_CLUSTER = 0.15  # of the rows: more than heavy tails would put far out
_FAR_OUT = 2  # times ROUT's cut-off


@dataclass
class Causes:
    # Over a wide range this fails other checks than that of the scatter, and makes the top rows look like outliers.
    constant_cv: bool = False
    hidden_outliers: Mask | None = None


def telling_checks(model: ModelFindings) -> list[Check]:
    """The failed ones, unless they judge a curve that is not reported."""
    if model.failed:
        return []
    failed = model.headline.failed_checks
    return [] if failed and model.headline.flat_levels and not model.spec.compare_by else failed


def _could_have_constant_cv(model: ModelFindings, fit: Fit[Any]) -> bool:
    y = fit.sample.y
    plain = fit.family.fitted_weights and not (fit.spec.weights or model.scale.transformed or fit.model.levels)
    return plain and fit.n in _ROWS_FOR_A_SECOND_FIT and y.max() > _WIDE_RANGE * y.min() > 0


def _suits_better(weighted: Fit[Any], fit: Fit[Any]) -> bool:
    return weighted.scale < _LARGEST_CV and weighted.log_likelihood > fit.log_likelihood + _FAR_MORE_LIKELY


def _could_hide_outliers(fit: Fit[Any], rule: str) -> bool:
    possible = "rout" in fit.family.outlier_rules and not fit.distribution.resistant and rule not in ("rout", "none")
    return possible and fit.df_residual in _ROWS_FOR_A_SECOND_FIT and 2 * len(np.unique(fit.sample.y)) >= fit.n


def _robust_outliers(stack: Stack) -> Iterator[tuple[Mask, int]]:
    """For each fit: those rows, and how many of them lie far out."""
    statistics, thresholds = rout(stack)
    return zip(statistics >= thresholds, (statistics >= _FAR_OUT * thresholds).sum(axis=1).tolist())


def causes_of_failed_checks(models: list[ModelFindings], fits: list[Fit[Any] | None], rule: str) -> list[Causes]:
    """For one model in each group, with its headline fit."""
    found = [Causes() for _ in models]
    doubted = {place: fit for place, fit in enumerate(fits) if fit and not fit.exact and telling_checks(models[place])}
    if wide := {place: fit for place, fit in doubted.items() if _could_have_constant_cv(models[place], fit)}:
        samples = [fit.sample.weighted(fit.sample.y**-2) for fit in wide.values()]
        for (place, fit), weighted in zip(wide.items(), models[0].family.solve_all(samples)):
            found[place].constant_cv = not isinstance(weighted, FitbookError) and _suits_better(
                succeeded(weighted), fit
            )
    hiding = {place: fit for place, fit in doubted.items() if _could_hide_outliers(fit, rule)}
    for (place, fit), outcome in zip(hiding.items(), Stack.apply(_robust_outliers, list(hiding.values()))):
        rows, far_out = succeeded(outcome)
        if far_out > max(most_steps(fit.df_residual), _CLUSTER * fit.n, len(models[place].outliers)):
            found[place].hidden_outliers = rows
    return found
