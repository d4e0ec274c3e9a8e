"""Binomial and Poisson regression."""

import warnings
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.errors import FitError
from fitbook.expressions.formula import expand
from fitbook.fit.design import Design
from fitbook.fit.linear import terms_fit, weighted_design
from fitbook.fit.result import Fit, Link, inverse_link, with_errors
from fitbook.fit.sample import Sample
from fitbook.numerics.least_squares import Decomposition, triangle
from fitbook.words import name_rows

LINKS: dict[str, Link] = {"binomial": "logit", "poisson": "log"}


def maximise(sample: Sample, matrix: Floats, offset: Any) -> Floats:
    """The maximum-likelihood coefficients of well-conditioned columns."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if not matrix.shape[1]:
        return np.zeros(0)
    family = families.Binomial() if sample.spec.family == "binomial" else families.Poisson()
    model = GLM(
        sample.y, matrix, family, offset=np.zeros(len(matrix)) + offset, var_weights=sample.weights, hasconst=False
    )
    with warnings.catch_warnings(action="ignore"):  # importing statsmodels turns its own warnings back on
        return np.asarray(model.fit(atol=1e-10, rtol=1e-13, maxiter=40, wls_method="qr").params)


def _separated(sample: Sample, rows: Mask) -> FitError:
    outcome = "all succeed or all fail" if sample.spec.family == "binomial" else "are all zero"
    return FitError(
        f"Separation: the predictors pick out rows that {outcome} ({name_rows(sample.frame.rows[rows])}), so an "
        "estimate runs to infinity and has no standard error. Merge levels, drop that predictor, "
        "or add data in between."
    )


def fit_counts(sample: Sample, sum_coding: bool = False) -> Fit:
    design, link = Design(expand(sample.spec.formula), sample.frame, sum_coding), LINKS[sample.spec.family]
    matrix, solved = weighted_design(sample, design)
    basis, offset = matrix @ solved.inverse_root / np.sqrt(sample.weights)[:, None], design.offset(sample.frame)
    if not sample.y.any():
        raise _separated(sample, sample.y == 0)
    coefficients = maximise(sample, basis, offset)
    linear = basis @ coefficients + offset
    mean = inverse_link(link, linear)
    complement = inverse_link(link, -linear) if link == "logit" else np.ones(len(mean))
    extreme = np.minimum(mean, complement) < 1e-6
    factor = triangle(basis * np.sqrt(sample.weights * mean * complement)[:, None])
    if not np.isfinite(factor).all() or not factor.diagonal().all():
        raise _separated(sample, extreme)
    inverse = np.linalg.inv(factor)
    residuals = sample.y * complement - mean * (1 - sample.y if link == "logit" else 1)
    # At a true maximum a further Newton step is nil. Under separation it goes on for ever, a unit at a time.
    if not np.abs(basis @ (inverse @ (sample.weights * residuals @ basis @ inverse))).max() < 1e-3:
        raise _separated(sample, extreme) if extreme.any() else FitError("The fit did not converge.")
    weighted = Decomposition(solved.kept, solved.inverse_root @ inverse, solved.null)
    fit = terms_fit(sample, design, weighted, residuals, solved.inverse_root @ coefficients)
    fit.link, fit.fitted = link, mean
    return with_errors(fit, None if sample.spec.errors == "quasi" else 1.0)
