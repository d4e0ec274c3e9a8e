"""Huber's M-estimate, as MASS::rlm gives it."""

from dataclasses import replace

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.models.design import Design
from fitbook.models.distributions import Normal
from fitbook.models.family import Analysis
from fitbook.models.fit import Fit, with_errors
from fitbook.models.kinds import terms_family
from fitbook.models.sample import Sample
from fitbook.models.terms import build_design, centred_response, terms_fit, weighted_design

HUBER = 1.345  # 95% efficient if the errors are normal
_NORMAL_MAD = 0.6745  # the median of |z|, rounded as in MASS
_NO_SCALE = 1e-9  # of the largest response
_SETTLED = 1e-9  # of the scale: a scale that is collapsing takes ever smaller steps too
_ROUNDING = 1e-14  # in a coefficient, for each unit of the response's length
_MOST_STEPS = 15_000  # most fits need under 50, but a few rows can need thousands


class Contaminated(Normal):
    """Normal in the middle, with tails of no stated form, and so with no likelihood."""

    resistant = True

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        return np.nan


def _scale(residuals: Floats) -> float:
    return float(np.median(np.abs(residuals))) / _NORMAL_MAD


def _huber_coefficients(y: Floats, basis: Floats) -> Floats:
    """By iteratively reweighted least squares, for orthonormal columns and a response no larger than 1."""
    coefficients = y @ basis
    for _ in range(_MOST_STEPS):
        residuals = y - basis @ coefficients
        scale = _scale(residuals)
        if scale <= _NO_SCALE:
            raise FitError("Half of the rows lie exactly on the fit, so a robust fit has no scale. Use family: linear.")
        weights = 1 / np.maximum(np.abs(residuals) / (HUBER * scale), 1)
        # X'WX is the identity, less what the rows of low weight have lost.
        lost = basis[weights < 1] * np.sqrt(1 - weights[weights < 1, None])
        step = np.linalg.solve(np.eye(len(coefficients)) - lost.T @ lost, (weights * residuals) @ basis)
        coefficients = coefficients + step
        if np.abs(step).max() <= max(_SETTLED * scale, _ROUNDING * np.sqrt(len(y))):
            return coefficients
    raise FitError(
        f"The robust fit did not converge in {_MOST_STEPS:,} steps. Add data, fit fewer terms, or use family: linear."
    )


def _fit(sample: Sample) -> Fit[Design]:
    design = build_design(sample)
    matrix, solved = weighted_design(sample, design)
    y, constant = centred_response(sample, design)
    basis = matrix @ solved.inverse_root
    size = np.abs(y).max() or 1.0
    coefficients = _huber_coefficients(y / size, basis)
    residuals = y - size * (basis @ coefficients)
    scale = _scale(residuals)
    params = solved.inverse_root @ coefficients * size
    fit = terms_fit(sample, design, solved, residuals / np.sqrt(sample.weights), constant, params)
    fit.distribution = Contaminated()
    inside = np.abs(residuals) <= HUBER * scale
    correction = 1 + fit.rank * np.var(inside, ddof=1) / (fit.n * inside.mean() ** 2)
    spread = np.sqrt(np.sum(np.clip(residuals, -HUBER * scale, HUBER * scale) ** 2) / fit.df_residual)
    return with_errors(fit, scale, float(spread * correction / inside.mean()))


_BASE = terms_family("robust", "a robust linear model", _fit)
FAMILY = replace(
    _BASE,
    words=replace(_BASE.words, method="Huber M-estimation"),
    analyses=frozenset({Analysis.TERMS}),
    errors=("classical",),
    fitted_weights=False,
)
