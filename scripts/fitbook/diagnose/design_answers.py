"""What to say of variance components, ranks and the agreement of two methods."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fitbook.infer.own_scale import as_ratio
from fitbook.models.fit import Fit
from fitbook.results import answers
from fitbook.results.answers import KeyEstimate, Statement
from fitbook.results.estimates import Estimate, Role
from fitbook.results.findings import ModelFindings
from fitbook.wording.labels import Labels


def _excludes(row: Estimate, value: float) -> bool | None:
    """None if it has no interval to tell by."""
    if not math.isfinite(row.conf_high - row.conf_low):
        return None
    return not (row.conf_low <= value <= row.conf_high or math.isclose(row.estimate, value, abs_tol=1e-300))


def own_results(model: ModelFindings, labels: Labels) -> list[KeyEstimate]:
    """Where the coefficients are not what a reader wants first."""
    found = model.headline
    if medians := found.of_role(Role.MEDIAN):
        return [KeyEstimate(f"Median of {median.level}", median, False) for median in medians]
    keys: dict[str, Estimate] = {}
    if limits := found.of_role(Role.AGREEMENT):
        intercept, slope = found.coefficients
        keys = {"Bias": limits[0], "Slope": slope, "Intercept": intercept}
        keys |= {"Lower limit of agreement": limits[1], "Upper limit of agreement": limits[2]}
    if (sds := found.of_role(Role.PRECISION)) and not model.spec.predictors:
        keys = {"Intermediate precision SD": sds[1], "Repeatability SD": sds[0], "Mean": found.coefficients[0]}
    scale = f", on the scale of {labels.response(model)}" if model.scale.transformed else ""
    return [KeyEstimate(label + scale, value, False) for label, value in keys.items()]


def agreement(model: ModelFindings) -> Statement:
    intercept, slope = model.headline.coefficients
    bias, low, high = (
        as_ratio(row, model.scale.log_unit) if model.scale.log_unit else row
        for row in model.headline.of_role(Role.AGREEMENT)
    )
    return answers.Agreement(intercept, slope, _excludes(intercept, 0), _excludes(slope, 1), bias, low, high)


def ranked_groups(model: ModelFindings, level: float) -> Statement:
    found = model.headline
    (test,) = found.anova
    clear = (contrast for contrast in found.contrasts if contrast.p_value < 1 - level)
    medians = sorted(found.of_role(Role.MEDIAN), key=lambda median: median.estimate)
    differing = sorted(clear, key=lambda contrast: -abs(contrast.statistic))
    return answers.RankedGroups(test, test.p_value < 1 - level, medians, len(found.contrasts), differing)


def of_errors(model: ModelFindings, fit: Fit[Any]) -> Iterator[Statement]:
    """What the model allows for in the rows' errors."""
    found = model.headline
    if found.variances:
        yield answers.Components(found.variances)
    if (sds := found.of_role(Role.PRECISION)) and not model.spec.predictors:
        yield answers.Precision(sds, found.of_role(Role.PRECISION_CV))
    yield from map(answers.SerialCorrelation, found.of_role(Role.CORRELATION))
    if fit.sides is not None:
        yield answers.Bounds(int(np.count_nonzero(fit.sides)))
