"""ANOVA as model comparison: what is lost when some of a design's terms are left out."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import linalg

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.expressions.formula import term_label
from fitbook.fit.counts import maximise
from fitbook.fit.design import Design
from fitbook.fit.families import FITTERS
from fitbook.fit.result import Fit, inverse_link, unit_deviance
from fitbook.numerics.least_squares import triangle
from fitbook.numerics.tails import f_test
from fitbook.tables import Row


class Loss(NamedTuple):
    df: int
    deviance: float  # the rise in the RSS, or in the deviance
    chi_squared: float  # the same in units of the error variance, under the fit's own covariance


def _constraints(fit: Fit, design: Design, terms: Collection[int]) -> Floats:
    """The testable part of "these terms' coefficients are zero", in the conditioned parameters."""
    columns, to_raw = design.columns_of(terms), design.conditioning.to_raw
    rows = np.linalg.solve(to_raw[np.ix_(columns, columns)], to_raw[columns])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    if aliased := len(fit.params) - fit.rank:
        directions, sizes, _ = np.linalg.svd(rows @ fit.null_space[:, :aliased])
        rows = directions[:, (sizes > 1e-8).sum() :].T @ rows
    return rows


def _wald(rows: Floats, params: Floats, root: Floats) -> float:
    factor = triangle((rows @ root).T)
    return float(np.sum(np.linalg.solve(factor.T, rows @ params) ** 2)) if factor.diagonal().all() else np.nan


def loss_without(fit: Fit, design: Design, terms: Collection[int]) -> Loss:
    if not terms or not len(rows := _constraints(fit, design, terms)):
        return Loss(0, 0.0, 0.0)
    if fit.link == "identity":
        deviance = _wald(rows, fit.params, fit.inverse_root)
    else:
        matrix = design.matrix(fit.frame) @ fit.inverse_root @ linalg.null_space(rows @ fit.inverse_root)
        offset = design.offset(fit.frame)
        mean = inverse_link(fit.link, matrix @ maximise(fit.sample, matrix, offset) + offset)
        deviance = float(unit_deviance(fit.link, fit.sample, mean).sum()) - fit.deviance
    if fit.exact and np.isfinite(fit.df_tests):
        return Loss(len(rows), deviance, np.nan)
    if fit.spec.errors == "HC3" or fit.spec.family == "robust":
        return Loss(
            len(rows), deviance, np.nan if fit.is_inestimable(rows).any() else _wald(rows, fit.params, fit.root)
        )
    return Loss(len(rows), deviance, deviance / fit.scale**2)


def tested(fit: Fit, df: int, chi_squared: float) -> Row:
    """F where the scale is estimated, and chi-squared where it is known."""
    if not df:
        return {}
    statistic = max(chi_squared, 0) / df
    shown = statistic if np.isfinite(fit.df_tests) else statistic * df
    return {"statistic": shown, "p_value": f_test(statistic, df, fit.df_tests)}


def anova(fit: Fit) -> list[Row]:
    kind, column = fit.spec.anova, "sum_sq" if fit.link == "identity" else "deviance"
    if kind == 3:
        if len(fit.params) > fit.rank:
            raise FitError(
                f"Type III tests are not defined when a cell is empty or a term is aliased ({', '.join(fit.flags)}). "
                "Use anova: 2."
            )
        fit = FITTERS[fit.spec.family](fit.sample, sum_coding=True)
    design = fit.model
    assert isinstance(design, Design)
    terms, rows = [set(term) for term in design.terms.terms], []
    for index, term in enumerate(terms):
        absent = {1: range(index + 1, len(terms)), 2: [i for i, other in enumerate(terms) if term < other], 3: []}[kind]
        before, after = loss_without(fit, design, absent), loss_without(fit, design, [index, *absent])
        df = after.df - before.df
        size = max(after.deviance - before.deviance, 0) if df and fit.spec.family != "robust" else np.nan
        test = tested(fit, df, after.chi_squared - before.chi_squared)
        rows.append({"term": term_label(design.terms.terms[index]), column: size, "df": df, **test})
    return [*rows, {"term": "Residuals", column: fit.deviance, "df": fit.df_residual}]
