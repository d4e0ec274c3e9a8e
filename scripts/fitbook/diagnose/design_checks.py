"""Does a term or a row carry too much? Collinearity, leverage and influence."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import special

from fitbook.arrays import Mask
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.verdicts import Verdicts, judged, skipped
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import names
from fitbook.models.design import Design
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.least_squares import triangle
from fitbook.results.judgements import Check
from fitbook.words import sentence

_LARGE_RESIDUAL = 0.005  # its two-sided p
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
    if fit.runaway.size:
        return skipped(CheckName.VIF, "some fitted values lie at infinity")
    spread = (fit.to_terms @ fit.inverse_root)[1:]
    factor = triangle((spread / np.linalg.norm(spread, axis=1, keepdims=True)).T).T
    inverse = np.linalg.pinv(factor, rcond=0).T
    variables = [{name for variable in term for name in names(variable)} for term in formula.terms]
    uses = Counter(name for used in variables for name in used)
    checks = []
    for index, term in enumerate(formula.terms):
        columns = fit.model.columns_of([index]) - 1
        vif = np.exp(sum(np.linalg.slogdet(part[columns] @ part[columns].T)[1] for part in (factor, inverse)))
        repeated = any(uses[name] > 1 for name in variables[index])
        allowed = "High, as expected for powers and interactions of one predictor." if repeated else ""
        check = judged(CheckName.VIF, vif, vif ** (1 / len(columns)) > _HIGH_VIF, _INFLATION, allowed)
        check.term = term_label(term)
        checks.append(check)
    return checks


def _each_of(fit: Fit[Any], rows: Mask) -> str:
    named = fit.frame.name_rows(rows, 6)
    return f"Each of {named}" if rows.sum() > 1 else sentence(named)


def _disagrees(residuals: Residuals) -> Mask:
    """The ends of a short line always carry weight. That is a concern only if they disagree with the other rows."""
    df = residuals.fit.df_tests - 1
    return np.abs(residuals.influence.studentized) > -special.stdtrit(df, _LARGE_RESIDUAL / 2)


def _by_rows(residuals: Residuals, check: CheckName, statistic: float, high: Mask, good: str, does: str) -> Check:
    fit = residuals.fit
    wrong = high & _disagrees(residuals) if high.any() else high
    words = Verdicts(
        good,
        f"{_each_of(fit, wrong)} {does}, and disagrees with the other rows.",
        "Confirm those values; if one is a known error, list it under exclude.",
    )
    allowed = "" if wrong.any() else f"{_each_of(fit, high)} {does}, but does not clearly disagree with the other rows."
    return judged(check, statistic, high.any(), words, allowed)


def leverage(residuals: Residuals) -> Check:
    fit = residuals.fit
    alone = fit.fixed_leverage == 1
    # One row of counts holds many events, and a curve's parameter that one row fixes is flagged if it is in doubt.
    if alone.any() and fit.model.term_parts and not fit.distribution.known_scale and not fit.runaway.size:
        problem = f"{_each_of(fit, alone)} alone fixes an estimate and cannot be tested."
        return judged(CheckName.LEVERAGE, 1, True, Verdicts("", problem, "Confirm those values, or add replicates."))
    high = fit.fixed_leverage > max(0.5, 3 * fit.rank / fit.n)
    good = "No row is isolated among the predictors."
    return _by_rows(
        residuals, CheckName.LEVERAGE, fit.fixed_leverage.max(), high, good, "lies far out among the predictors"
    )


def cooks_distance(residuals: Residuals) -> Check:
    distances = np.nan_to_num(residuals.influence.cooks)
    does = "can move the estimates by more than their uncertainty"
    return _by_rows(
        residuals, CheckName.COOKS_DISTANCE, distances.max(), distances > 1, "No single row drives the fit.", does
    )
