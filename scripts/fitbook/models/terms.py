"""Sums of terms, by least squares."""

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.errors import FitError
from fitbook.expressions.formula import expand
from fitbook.models.design import Design
from fitbook.models.fit import Fit, require_rows, with_errors
from fitbook.models.sample import Sample
from fitbook.numerics.conditioning import exact_product, short_centre
from fitbook.numerics.least_squares import Decomposition, decompose, solve

_UNSEEN = 1e-9


def build_design(sample: Sample) -> Design:
    return Design(expand(sample.spec.formula), sample.frame, sample.sum_coding)


def weighted_design(sample: Sample, design: Design, saturated: bool = False) -> tuple[Floats, Decomposition]:
    """`saturated`: the scale is known, so the model may have a parameter for every row."""
    matrix = design.matrix(sample.frame)
    matrix *= np.sqrt(sample.weights)[:, None]
    solved = decompose(matrix, design.conditioning.rank_tolerance, design.rows_by_level(sample.frame))
    degree = sample.spec.degree
    if not len(solved.kept):
        raise FitError("Every predictor is zero in these rows.")
    require_rows(
        len(matrix) + saturated,
        degree + 1 if degree else len(solved.kept),
        f"Degree {degree}" if degree else "The model",
    )
    if degree and solved.null.size:
        raise FitError(f"Degree {degree} needs more than {degree} distinct values of the predictor.")
    return matrix, solved


def terms_fit(sample: Sample, design: Design, solved: Decomposition, residuals: Floats, *parts: Floats) -> Fit[Design]:
    """A fit from its conditioned coefficients, given as parts whose exact sum they are."""
    to_terms = design.conditioning.to_raw
    aliased = np.flatnonzero(~solved.inverse_root.any(axis=1))
    if len(aliased):
        # Among the equally good solutions, report R's: the one in which the aliased terms are absent.
        dependence = to_terms @ solved.null
        to_terms = to_terms - dependence @ np.linalg.solve(dependence[aliased], to_terms[aliased])
    estimates = exact_product(to_terms, *parts)
    estimates[aliased] = np.nan
    terms = [column.name for column in design.columns]
    return Fit(
        sample=sample,
        model=design,
        params=np.sum(parts, axis=0),
        inverse_root=solved.inverse_root,
        null_space=solved.null / np.linalg.norm(solved.null, axis=0),
        terms=terms,
        estimates=estimates,
        to_terms=to_terms,
        fitted=sample.y - residuals,
        residuals=residuals,
        rank=len(solved.kept),
        aliased=[terms[index] for index in aliased],
    )


def unseen_directions(matrix: Floats, certain: Mask, solved: Decomposition) -> Floats:
    """The directions in the parameters that no row but the `certain` ones can see."""
    if not certain.any():
        return np.zeros((0, 0))
    others = matrix[~certain][:, solved.kept]
    unseen = decompose(others, _UNSEEN).null if len(others) else np.eye(len(solved.kept))
    directions = np.zeros((matrix.shape[1], unseen.shape[1]))
    directions[solved.kept] = unseen / np.linalg.norm(unseen, axis=0)
    return directions


def centred_response(sample: Sample, design: Design) -> tuple[Floats, Floats]:
    """The weighted response less its offset and centre, and the coefficients that put the centre back."""
    y, constant = sample.y - design.offset(sample.frame), np.zeros(len(design.columns))
    constant[0] = short_centre(y) if design.formula.intercept else 0
    return (y - constant[0]) * np.sqrt(sample.weights), constant


def fit_least_squares(sample: Sample) -> Fit[Design]:
    design = build_design(sample)
    matrix, solved = weighted_design(sample, design)
    y, constant = centred_response(sample, design)
    coefficients, correction, residuals = solve(matrix, y, solved.inverse_root)
    del matrix
    fit = terms_fit(sample, design, solved, residuals / np.sqrt(sample.weights), constant, coefficients, correction)
    return with_errors(fit)
