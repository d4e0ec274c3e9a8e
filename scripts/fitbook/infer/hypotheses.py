"""ANOVA as model comparison: what is lost when some of a design's terms are left out."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.expressions.formula import term_label
from fitbook.models.design import Design
from fitbook.models.fit import Fit
from fitbook.models.glm import deviance_rise
from fitbook.numerics.least_squares import triangle
from fitbook.numerics.tails import f_test
from fitbook.results.measures import RESIDUALS, Significance, TermTest
from fitbook.stacks import succeeded

_UNTESTABLE = 1e-8  # a constraint with more of itself in the null space has no test


class Loss(NamedTuple):
    df: int
    deviance: float  # the rise in the RSS, or the likelihood ratio
    chi_squared: float  # the same in units of the error variance, under the fit's own covariance
    constraints: Floats


def _constraints(fit: Fit[Design], terms: Collection[int]) -> Floats:
    """The testable part of "these terms' coefficients are zero", in the conditioned parameters."""
    columns = fit.model.columns_of(terms)
    to_raw = fit.model.conditioning.to_raw
    rows = np.linalg.solve(to_raw[np.ix_(columns, columns)], to_raw[columns])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    if fit.aliased:
        directions, sizes, _ = np.linalg.svd(rows @ fit.null_space[:, : len(fit.aliased)])
        rows = directions[:, (sizes > _UNTESTABLE).sum() :].T @ rows
    return rows


def _wald(rows: Floats, params: Floats, root: Floats) -> float:
    """(Lb)' inverse(L V L') (Lb), where V is `root` times its transpose."""
    factor = triangle((rows @ root).T)
    return float(np.sum(np.linalg.solve(factor.T, rows @ params) ** 2)) if factor.diagonal().all() else np.nan


def _restricted(fit: Fit[Design], rows: Floats) -> Floats:
    """Columns that span the model under these constraints."""
    return fit.model.matrix(fit.frame) @ fit.inverse_root @ scipy.linalg.null_space(rows @ fit.inverse_root)


def loss_without(fit: Fit[Design], terms: Collection[int]) -> Loss:
    if not terms or not len(rows := _constraints(fit, terms)):
        return Loss(0, 0.0, 0.0, np.zeros((0, len(fit.params))))
    if fit.family.likelihood_ratio:
        deviance = fit.family.likelihood_ratio(fit, _restricted(fit, rows))
    else:
        deviance = _wald(rows, fit.params, fit.inverse_root)
    if fit.untestable:
        chi_squared = np.nan
    elif fit.spec.errors == "HC3" or fit.distribution.resistant:
        chi_squared = np.nan if fit.is_inestimable(rows).any() else _wald(rows, fit.params, fit.root)
    else:
        chi_squared = deviance / fit.scale**2
    return Loss(len(rows), deviance, chi_squared, rows)


def null_deviance(fit: Fit[Design], loss: Loss) -> float:
    """`loss` is that of all terms. As in R, the distribution keeps its own parameters here, unlike in the tests."""
    if loss.df and fit.auxiliary:
        every_term = range(len(fit.model.formula.terms))
        return fit.deviance + deviance_rise(fit, _restricted(fit, _constraints(fit, every_term)))
    return fit.deviance + loss.deviance


def _test(df: int, chi_squared: float, df_denominator: float) -> Significance:
    if not df:
        return Significance()
    ratio = max(chi_squared, 0) / df
    return Significance(ratio * df if np.isinf(df_denominator) else ratio, f_test(ratio, df, df_denominator))


def significance(fit: Fit[Any], df: int, chi_squared: float) -> Significance:
    return _test(df, chi_squared, fit.df_tests)


def term_test(fit: Fit[Design], term: str, after: Loss, before: Loss | None = None) -> TermTest:
    """Of what is lost `after` some terms are left out, beyond what was lost `before`."""
    rows = after.constraints
    chi_squared = after.chi_squared
    if before and before.df:
        chi_squared -= before.chi_squared
        # The contrasts among those constraints whose estimates are independent of the earlier ones'.
        covariance = (before.constraints @ fit.inverse_root) @ (rows @ fit.inverse_root).T
        rows = np.linalg.svd(covariance)[2][before.df :] @ rows
    df_denominator = fit.joint_df(rows) if len(rows) else fit.df_tests
    return TermTest(term, len(rows), *_test(len(rows), chi_squared, df_denominator), df_denominator=df_denominator)


def _with_size(fit: Fit[Design], row: TermTest, size: float) -> TermTest:
    if fit.distribution.discrete:
        row.deviance = size
    elif fit.family.sums_of_squares:
        row.sum_sq = size
    return row


def anova(fit: Fit[Design]) -> list[TermTest]:
    if fit.spec.anova == 3:
        if fit.aliased:
            raise FitError(
                f"Type III tests are not defined when a cell is empty or a term is aliased ({', '.join(fit.aliased)}). "
                "Use anova: 2."
            )
        fit = succeeded(fit.family.solve_all([replace(fit.sample, sum_coding=True)])[0])
    terms = fit.model.formula.terms
    rows = []
    for index, term in enumerate(terms):
        higher = [other for other in range(len(terms)) if set(term) < set(terms[other])]
        absent = {1: range(index + 1, len(terms)), 2: higher, 3: []}[fit.spec.anova]
        before = loss_without(fit, absent)
        after = loss_without(fit, [index, *absent])
        row = term_test(fit, term_label(term), after, before)
        row.in_interaction = bool(higher)
        size = max(after.deviance - before.deviance, 0) if row.df and not fit.distribution.resistant else np.nan
        rows.append(_with_size(fit, row, size))
    if fit.family.sums_of_squares:
        rows.append(_with_size(fit, TermTest(RESIDUALS, fit.df_residual), fit.deviance))
    return rows
