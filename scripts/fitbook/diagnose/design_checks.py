"""Does a term or a row carry too much? Collinearity, leverage and influence."""

from collections import Counter
from typing import Any

import numpy as np

from fitbook.arrays import Mask
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.verdicts import Verdicts, allowed_for, judged, skipped
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import names
from fitbook.models.design import Design
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.least_squares import triangle
from fitbook.results.judgements import Check
from fitbook.words import name_rows, sentence

_HIGH_VIF = 10  # for each of a term's columns
_INFLATION = Verdicts(
    "The term is distinct enough from the others.",
    "The term largely repeats the others, so its own estimate is unstable.",
    "Drop or combine overlapping predictors. Predictions are not affected.",
)


def inflation(residuals: Residuals) -> Check | list[Check]:
    """Fox and Monette's generalized VIF, from the correlations among the estimates."""
    fit: Fit[Design] = residuals.fit
    formula = fit.model.formula
    if len(formula.terms) < 2:
        return skipped(CheckName.VIF, "it needs a model of two or more terms")
    if not formula.intercept or fit.aliased:
        return skipped(CheckName.VIF, "the model has aliased terms" if fit.aliased else "the model has no intercept")
    spread = (fit.to_terms @ fit.inverse_root)[1:]
    factor = triangle((spread / np.linalg.norm(spread, axis=1, keepdims=True)).T).T
    inverse = np.linalg.pinv(factor, rcond=0).T
    variables = [{name for variable in term for name in names(variable)} for term in formula.terms]
    uses = Counter(name for used in variables for name in used)
    checks = []
    for index, term in enumerate(formula.terms):
        columns = fit.model.columns_of([index]) - 1
        vif = np.exp(sum(np.linalg.slogdet(part[columns] @ part[columns].T)[1] for part in (factor, inverse)))
        check = judged(CheckName.VIF, vif, vif ** (1 / len(columns)) > _HIGH_VIF, _INFLATION)
        check.term = term_label(term)
        repeated = any(uses[name] > 1 for name in variables[index])
        checks.append(allowed_for(check, repeated, "High, as expected for powers and interactions of one predictor."))
    return checks


def _each_of(fit: Fit[Any], rows: Mask) -> str:
    named = name_rows(fit.frame.rows[rows], 6)
    return f"Each of {named}" if rows.sum() > 1 else sentence(named)


def leverage(residuals: Residuals) -> Check:
    fit = residuals.fit
    alone = fit.leverage == 1
    high = alone if alone.any() else fit.leverage > max(0.5, 3 * fit.rank / fit.n)
    problem = "alone fixes an estimate and cannot be tested" if alone.any() else "lies far out among the predictors"
    words = Verdicts(
        "No row is isolated among the predictors.",
        f"{_each_of(fit, high)} {problem}.",
        "Confirm those values, or add data near them.",
    )
    return judged(CheckName.LEVERAGE, fit.leverage.max(), high.any(), words)


def cooks_distance(residuals: Residuals) -> Check:
    distances = residuals.influence.cooks
    high = distances > 1
    words = Verdicts(
        "No single row drives the fit.",
        f"{_each_of(residuals.fit, high)} can move the estimates by more than their uncertainty.",
        "Confirm those values; if one is a known error, list it under exclude.",
    )
    return judged(CheckName.COOKS_DISTANCE, np.nan_to_num(distances).max(), high.any(), words)
