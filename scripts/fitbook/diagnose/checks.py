"""Which checks a fit gets, and the checks of its design: collinearity, leverage and influence."""

from collections import Counter

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.diagnose import error_checks, shape_checks
from fitbook.diagnose.verdicts import judged, skipped
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import names
from fitbook.fit.design import Design
from fitbook.fit.result import Fit
from fitbook.numerics.least_squares import triangle
from fitbook.tables import Row
from fitbook.words import name_rows, sentence

_RESIDUAL_CHECKS = (
    "runs",
    "lack_of_fit",
    "reset",
    "shapiro_wilk",
    "breusch_pagan",
    "durbin_watson",
    "cooks_distance",
)


def _inflation(fit: Fit) -> list[Row]:
    """Fox and Monette's generalized VIF, from the correlations among the estimates."""
    design = fit.model
    if not isinstance(design, Design) or len(design.terms.terms) < 2:
        return [skipped("vif", "it needs a model of two or more terms")]
    if not design.terms.intercept or fit.flags:
        return [skipped("vif", "the model has aliased terms" if fit.flags else "the model has no intercept")]
    spread = (fit.to_terms @ fit.inverse_root)[1:]
    factor = triangle((spread / np.linalg.norm(spread, axis=1, keepdims=True)).T).T
    inverse = np.linalg.pinv(factor, rcond=0).T
    variables = [{name for variable in term for name in names(variable)} for term in design.terms.terms]
    uses = Counter(name for used in variables for name in used)
    rows = []
    for index, term in enumerate(design.terms.terms):
        columns = design.columns_of([index]) - 1
        vif = np.exp(sum(np.linalg.slogdet(part[columns] @ part[columns].T)[1] for part in (factor, inverse)))
        high = vif ** (1 / len(columns)) > 10
        row = judged(
            "vif",
            vif,
            high,
            "The term is distinct enough from the others.",
            "The term largely repeats the others, so its own estimate is unstable.",
            "Drop or combine overlapping predictors. Predictions are not affected.",
        )
        if high and any(uses[name] > 1 for name in variables[index]):
            row |= {
                "result": "info",
                "verdict": "High, as expected for powers and interactions of one predictor.",
                "advice": "",
            }
        rows.append(row | {"term": term_label(term)})
    return rows


def _each_of(fit: Fit, rows: Mask) -> str:
    named = name_rows(fit.frame.rows[rows], 6)
    return f"Each of {named}" if rows.sum() > 1 else sentence(named)


def _leverage(fit: Fit) -> Row:
    alone = fit.leverage == 1
    high = alone if alone.any() else fit.leverage > max(0.5, 3 * fit.rank / fit.n)
    problem = "alone fixes an estimate and cannot be tested" if alone.any() else "lies far out among the predictors"
    return judged(
        "leverage",
        fit.leverage.max(),
        high.any(),
        "No row is isolated among the predictors.",
        f"{_each_of(fit, high)} {problem}.",
        "Confirm those values, or add data near them.",
    )


def _cooks_distance(fit: Fit, distances: Floats) -> Row:
    high = distances > 1
    return judged(
        "cooks_distance",
        np.nan_to_num(distances).max(),
        high.any(),
        "No single row drives the fit.",
        f"{_each_of(fit, high)} can move the estimates by more than their uncertainty.",
        "Confirm those values; if one is a known error, list it under exclude.",
    )


def run_checks(fit: Fit, standardized: Floats, cooks: Floats) -> list[Row]:
    """`standardized` are the residuals that should be standard normal."""
    of_design = [*_inflation(fit), _leverage(fit)]
    if fit.exact and fit.link == "identity":
        return [
            *(skipped(check, "the fit is exact, so the residuals are rounding error") for check in _RESIDUAL_CHECKS),
            *of_design,
        ]
    basis, normality = fit.basis(), error_checks.shapiro_wilk(fit, standardized)
    if fit.link == "identity":
        setting = shape_checks.settings(fit)
        rows = [
            shape_checks.runs(fit, setting),
            shape_checks.lack_of_fit(fit, setting),
            shape_checks.reset(fit, basis),
        ]
        rows += [normality, error_checks.breusch_pagan(fit), *error_checks.equal_variances(fit)]
        rows.append(error_checks.durbin_watson(fit, basis))
    else:
        rows = [shape_checks.reset(fit, basis), error_checks.dispersion(fit)]
        rows.append(
            normality if fit.spec.errors == "classical" else skipped("shapiro_wilk", "the dispersion is estimated")
        )
    return [*rows, *shape_checks.equal_slopes(fit, basis), *of_design, _cooks_distance(fit, cooks)]
