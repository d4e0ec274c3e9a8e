"""What needs a person's attention in a mixed model, a series, a censored fit or a comparison of methods."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fitbook.models.fit import Fit
from fitbook.results.estimates import Flag, Role
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Concern, Severity
from fitbook.wording.labels import Labels
from fitbook.words import listing

_FEW_LEVELS = 5
_MOSTLY_BOUNDS = 0.8
_PERFECT = 1 - 1e-9  # a correlation


def _of_variances(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    rows = [row for row in model.headline.variances if row.grouping]
    if zero := [labels.random_effect(row.grouping, row.parts) for row in rows if row.flag is Flag.AT_BOUND]:
        evidence = (
            f"The variance of {listing(zero, 4)} is estimated at 0: the levels differ no more than the other sources "
            "of scatter would make them. The upper limit says how large it could still be."
        )
        yield Concern("variances", evidence, severity=Severity.NOTE)
    if tied := [labels.random_effect(row.grouping, row.parts) for row in rows if abs(row.correlation) > _PERFECT]:
        evidence = (
            f"The correlation of {listing(tied, 4)} with the intercept is estimated at its limit of ±1, so the data "
            "hardly determine it. The fixed effects hold."
        )
        yield Concern("variances", evidence, severity=Severity.NOTE)
    few = {f"{labels.grouping(row.grouping)} has {row.levels}" for row in rows if row.levels < _FEW_LEVELS}
    if few:
        evidence = f"A variance from fewer than {_FEW_LEVELS} levels is rough, and {listing(sorted(few), 4)}."
        yield Concern("variances", evidence, severity=Severity.NOTE)


def _of_series(model: ModelFindings) -> Iterator[Concern]:
    if any(row.flag for row in model.headline.of_role(Role.CORRELATION)):
        evidence = (
            "The errors may never return to the trend (phi cannot be told from 1), so the intervals and p-values "
            "cannot be trusted."
        )
        yield Concern("phi", evidence, "Check the trend's shape, or fit the changes from row to row.")


def _of_bounds(model: ModelFindings, fit: Fit[Any], labels: Labels) -> Iterator[Concern]:
    if fit.sides is None:
        return
    if fit.runaway.size:
        evidence = "In part of the design every value is a bound, so some estimates have a limit on one side only."
        holds = "The likelihood-ratio tests and the other estimates hold."
        yield Concern(Flag.UNBOUNDED, evidence, holds, Severity.NOTE)
    if np.mean(fit.sides != 0) > _MOSTLY_BOUNDS:
        evidence = (
            f"Over {_MOSTLY_BOUNDS:.0%} of the values of {labels.response(model, own_scale=True)} are only bounds, so "
            "the estimates rest on the assumed normal distribution more than on measurements."
        )
        yield Concern("censored", evidence, "Fit the share beyond the limit with family: binomial, or add data.")


def _of_agreement(model: ModelFindings) -> Iterator[Concern]:
    found = model.headline
    if found.of_role(Role.AGREEMENT) and any(math.isinf(row.conf_high - row.conf_low) for row in found.coefficients):
        evidence = "The rows are too few, or too often tied, to set limits to the line."
        yield Concern(Flag.POORLY_DETERMINED, evidence, "Add samples across the range.")


def design_concerns(model: ModelFindings, fit: Fit[Any], labels: Labels) -> Iterator[Concern]:
    yield from _of_variances(model, labels)
    yield from _of_series(model)
    yield from _of_bounds(model, fit, labels)
    yield from _of_agreement(model)
