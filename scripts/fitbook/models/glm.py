"""Generalized linear models of counts."""

import warnings
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.errors import FitError
from fitbook.models.design import Design
from fitbook.models.distributions import Counts, Quasi
from fitbook.models.fit import Fit, with_errors
from fitbook.models.links import Link
from fitbook.models.sample import Sample
from fitbook.models.terms import build_design, terms_fit, weighted_design
from fitbook.numerics.least_squares import Decomposition, triangle
from fitbook.words import name_rows

_NO_VARIANCE = 1e-6  # a row with less is fitted as a certainty
_CONVERGED = 1e-3  # the longest further Newton step, on the link scale


def maximise(sample: Sample, matrix: Floats, offset: Any, distribution: Counts, link: Link) -> Floats:
    """The maximum-likelihood coefficients of well-conditioned columns."""
    from statsmodels.genmod.families import links
    from statsmodels.genmod.generalized_linear_model import GLM

    if not matrix.shape[1]:
        return np.zeros(0)
    family = distribution.for_statsmodels({"logit": links.Logit, "log": links.Log}[link.name]())
    offset = np.zeros(len(matrix)) + offset
    model = GLM(sample.y, matrix, family, offset=offset, var_weights=sample.weights, hasconst=False)
    with warnings.catch_warnings(action="ignore"):  # importing statsmodels turns its own warnings back on
        return np.asarray(model.fit(atol=1e-10, rtol=1e-13, maxiter=40, wls_method="qr").params)


def deviance_rise(fit: Fit[Design], matrix: Floats) -> float:
    """When the model is restricted to these columns, with the fit's own distribution."""
    assert isinstance(fit.distribution, Counts)
    offset = fit.model.offset(fit.frame)
    mean = fit.link.inverse(matrix @ maximise(fit.sample, matrix, offset, fit.distribution, fit.link) + offset)
    return float(np.sum(fit.distribution.deviance_residuals(fit.sample, mean, fit.sample.y - mean) ** 2)) - fit.deviance


def _separated(sample: Sample, rows: Mask) -> FitError:
    outcome = "are all zero" if sample.trials is None else "all succeed or all fail"
    return FitError(
        f"Separation: the predictors pick out rows that {outcome} ({name_rows(sample.frame.rows[rows])}), so an "
        "estimate runs to infinity and has no standard error. Merge levels, drop that predictor, "
        "or add data in between."
    )


def fit_glm(distribution: Counts, link: Link, sample: Sample) -> Fit[Design]:
    design = build_design(sample)
    matrix, solved = weighted_design(sample, design)
    basis = matrix @ solved.inverse_root / np.sqrt(sample.weights)[:, None]
    offset = design.offset(sample.frame)
    if not sample.y.any():
        raise _separated(sample, sample.y == 0)
    coefficients = maximise(sample, basis, offset, distribution, link)
    mean = link.inverse(basis @ coefficients + offset)
    variance = np.maximum(distribution.variance(mean), 1e-300)
    extreme = variance < _NO_VARIANCE
    factor = triangle(basis * (np.sqrt(sample.weights / variance) * link.slope(mean))[:, None])
    if not np.isfinite(factor).all() or not factor.diagonal().all():
        raise _separated(sample, extreme)
    inverse = np.linalg.inv(factor)
    score = (sample.weights * (sample.y - mean) * link.slope(mean) / variance) @ basis
    # At a true maximum a further Newton step is nil. Under separation it goes on for ever, a unit at a time.
    if not np.abs(basis @ (inverse @ (score @ inverse))).max() < _CONVERGED:
        raise _separated(sample, extreme) if extreme.any() else FitError("The fit did not converge.")
    weighted = Decomposition(solved.kept, solved.inverse_root @ inverse, solved.null)
    fit = terms_fit(sample, design, weighted, sample.y - mean, solved.inverse_root @ coefficients)
    fit.distribution = Quasi(distribution) if sample.spec.errors == "quasi" else distribution
    fit.link = link
    fit.fitted = mean
    return with_errors(fit)
