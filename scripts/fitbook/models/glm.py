"""Generalized linear models of counts."""

from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.models.design import Design
from fitbook.models.distributions import Counts, Quasi
from fitbook.models.fit import Fit, with_errors
from fitbook.models.links import Link
from fitbook.models.sample import Sample
from fitbook.models.terms import build_design, terms_fit, unseen_directions, weighted_design
from fitbook.numerics.least_squares import Decomposition, triangle, weighted_solution

_CERTAIN = 1e-7  # in a count: a row fitted this closely to 0, or to all, is a certainty
_LEAST_MEAN = 1e-15
_CONVERGED = 1e-6
_MOST_STEPS = 100
_MOST_HALVINGS = 30
_SETTLED = 1e-10  # a change in the deviance
_ROUNDING = 1e-13  # of the deviance
_GREATEST_MEAN = 1e100
_NOT_CONVERGED = "The fit did not converge. Look for a predictor with extreme values, or fit fewer terms."


class _Point(NamedTuple):
    coefficients: Floats
    mean: Floats
    deviance: float


def maximise(
    sample: Sample, matrix: Floats, offset: Any, distribution: Counts, link: Link, start: Floats | None = None
) -> Floats:
    """The maximum-likelihood coefficients of well-conditioned columns, by Fisher's scoring with step halving."""
    if not matrix.shape[1]:
        return np.zeros(0)
    if start is None:
        start = weighted_solution(matrix, link.apply(moderated(sample.y, sample.weights)) - offset, sample.weights)

    def at(coefficients: Floats) -> _Point:
        mean = _bounded(sample, link.inverse(matrix @ coefficients + offset))
        return _Point(coefficients, mean, float(sample.weights @ distribution.unit_deviance(sample.y, mean)))

    point = at(start)
    for _ in range(_MOST_STEPS):
        slope = link.slope(point.mean)
        curvature = distribution.observed_over_expected(sample.y, point.mean)
        weights = sample.weights * curvature * slope**2 / distribution.variance(point.mean)
        step = weighted_solution(matrix, (sample.y - point.mean) / (slope * curvature), weights)
        noise = _SETTLED + _ROUNDING * point.deviance
        # A model that fits badly, as a restricted one may, can overshoot.
        tried = (at(point.coefficients + step / 2**halvings) for halvings in range(_MOST_HALVINGS))
        previous = point
        point = next((ahead for ahead in tried if ahead.deviance <= previous.deviance + noise), previous)
        if previous.deviance - point.deviance <= noise:
            break
    return point.coefficients


def moderated(y: Floats, weights: Floats) -> Floats:
    """Responses drawn in from 0 and 1 by half an event, so that every link has a value for them."""
    return (weights * y + 0.5) / (weights + 1)


def _bounded(sample: Sample, mean: Floats) -> Floats:
    return np.clip(mean, _LEAST_MEAN, _GREATEST_MEAN if sample.trials is None else 1 - _LEAST_MEAN)


def deviance_rise(fit: Fit[Design], matrix: Floats) -> float:
    """When the model is restricted to these columns, with the fit's own distribution."""
    assert isinstance(fit.distribution, Counts)
    offset = fit.model.offset(fit.frame)
    mean = fit.link.inverse(matrix @ maximise(fit.sample, matrix, offset, fit.distribution, fit.link) + offset)
    return float(np.sum(fit.distribution.deviance_residuals(fit.sample, mean, fit.sample.y - mean) ** 2)) - fit.deviance


def _runaway(sample: Sample, matrix: Floats, mean: Floats, solved: Decomposition) -> Floats:
    """The directions that only the rows fitted as certainties can see. Along them the likelihood rises for ever."""
    certain = (sample.weights * np.abs(sample.y - mean) < _CERTAIN) & np.isin(sample.y, (0, 1))
    certain &= sample.y == 0 if sample.trials is None else True
    return unseen_directions(matrix, certain, solved)


def fit_glm(distribution: Counts, link: Link, sample: Sample) -> Fit[Design]:
    """Where a level has no events, its estimates are left far along their way to infinity, and marked."""
    design = build_design(sample)
    matrix, solved = weighted_design(
        sample, design, saturated=sample.spec.errors == "classical" and not distribution.extra_parameters
    )
    basis = matrix @ solved.inverse_root / np.sqrt(sample.weights)[:, None]
    offset = design.offset(sample.frame)
    coefficients = maximise(sample, basis, offset, distribution, link)
    mean = link.inverse(basis @ coefficients + offset)
    mean = _bounded(sample, mean)
    variance = distribution.variance(mean)
    runaway = _runaway(sample, matrix, mean, solved)
    factor = triangle(basis * (np.sqrt(sample.weights / variance) * link.slope(mean))[:, None])
    if not np.isfinite(factor).all() or not factor.diagonal().all():
        raise FitError(_NOT_CONVERGED)
    inverse = np.linalg.inv(factor)
    score = (sample.weights * (sample.y - mean) * link.slope(mean) / variance) @ basis
    # What a further Newton step would gain, in the deviance.
    if not np.sum((score @ inverse) ** 2) < _CONVERGED:
        raise FitError(_NOT_CONVERGED)
    weighted = Decomposition(solved.kept, solved.inverse_root @ inverse, solved.null)
    fit = terms_fit(sample, design, weighted, sample.y - mean, solved.inverse_root @ coefficients)
    fit.distribution = Quasi(distribution) if sample.spec.errors == "quasi" else distribution
    fit.link = link
    fit.fitted = mean
    fit.runaway = runaway
    return with_errors(fit)
