"""Huber's M-estimate, as MASS::rlm gives it."""

import gc
import warnings
from dataclasses import replace

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.models.design import Design
from fitbook.models.distributions import Normal
from fitbook.models.family import AnalysisName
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
_STEPS_IN_A_ROUND = 300
_CELLS_IN_A_ROUND = 20_000_000  # each step leaves a copy of the design, which only the collector frees


class Contaminated(Normal):
    """Normal in the middle, with tails of no stated form, and so with no likelihood."""

    resistant = True

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        return np.nan


def _huber_coefficients(y: Floats, basis: Floats) -> Floats:
    """By iteratively reweighted least squares, for orthonormal columns and a response no larger than 1."""
    from statsmodels.robust.norms import HuberT
    from statsmodels.robust.robust_linear_model import RLM

    # Its scale has the exact median of |z|, and MASS's the rounded one.
    model = RLM(y, basis, HuberT(HUBER * scipy.special.ndtri(0.75) / _NORMAL_MAD))
    coefficients = None
    tolerance = 1e-12  # until the scale is known
    steps = min(max(_CELLS_IN_A_ROUND // basis.size, 2), _STEPS_IN_A_ROUND)
    for _ in range(_MOST_STEPS // steps):
        with warnings.catch_warnings(action="ignore"):  # importing statsmodels turns its own warnings back on
            result = model.fit(conv="coefs", tol=tolerance, maxiter=steps, start_params=coefficients)
        gc.collect(0)
        if result.scale <= _NO_SCALE:
            raise FitError("Half of the rows lie exactly on the fit, so a robust fit has no scale. Use family: linear.")
        previous, coefficients = result.fit_history["params"][-2:]
        tolerance = max(_SETTLED * result.scale, _ROUNDING * np.sqrt(len(y)))
        if np.abs(coefficients - previous).max() <= tolerance:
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
    scale = float(np.median(np.abs(residuals))) / _NORMAL_MAD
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
    analyses=frozenset({AnalysisName.TERMS}),
    errors=("classical",),
    fitted_weights=False,
)
