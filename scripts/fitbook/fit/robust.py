"""Huber's M-estimate, as MASS::rlm gives it."""

import warnings

import numpy as np

from fitbook.errors import FitError
from fitbook.expressions.formula import expand
from fitbook.fit.design import Design
from fitbook.fit.linear import centred_response, terms_fit, weighted_design
from fitbook.fit.result import Fit, with_errors
from fitbook.fit.sample import Sample

HUBER = 1.345


def fit_robust(sample: Sample, sum_coding: bool = False) -> Fit:
    from statsmodels.robust.norms import HuberT
    from statsmodels.robust.robust_linear_model import RLM

    design = Design(expand(sample.spec.formula), sample.frame, sum_coding)
    matrix, solved = weighted_design(sample, design)
    y, constant = centred_response(sample, design)
    basis, size = matrix @ solved.inverse_root, np.abs(y).max() or 1.0
    with warnings.catch_warnings(action="ignore"):  # importing statsmodels turns its own warnings back on
        result = RLM(y / size, basis, HuberT(HUBER)).fit(conv="coefs", tol=1e-12, maxiter=300)
    residuals = y - size * (basis @ result.params)
    scale = float(np.median(np.abs(residuals))) / 0.6745
    if scale <= 1e-9 * size:
        raise FitError("Half of the rows lie exactly on the fit, so a robust fit has no scale. Use family: linear.")
    params = solved.inverse_root @ result.params * size
    fit = terms_fit(sample, design, solved, residuals / np.sqrt(sample.weights), constant, params)
    inside = np.abs(residuals) <= HUBER * scale
    correction = 1 + fit.rank * np.var(inside, ddof=1) / (fit.n * inside.mean() ** 2)
    spread = np.sqrt(np.sum(np.clip(residuals, -HUBER * scale, HUBER * scale) ** 2) / fit.df_residual)
    return with_errors(fit, scale, float(spread * correction / inside.mean()))
