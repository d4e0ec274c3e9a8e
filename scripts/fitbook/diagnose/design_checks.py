"""Does a term or a row carry too much? Collinearity, leverage and influence."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.diagnose.residuals import Residuals, ResidualStack
from fitbook.diagnose.verdicts import Verdicts, judged, skipped
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import names
from fitbook.models.design import Design
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.least_squares import triangle
from fitbook.numerics.tails import t_quantile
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
    return np.abs(residuals.influence.studentized) > -t_quantile(df, _LARGE_RESIDUAL / 2)


def _by_rows(
    stack: ResidualStack, check: CheckName, values: Floats, limit: float, good: str, does: str
) -> Iterator[Check]:
    """Of a value that no row should have above the limit."""
    passed = Verdicts(good, "")
    for residuals, largest in zip(stack.each(), values.max(axis=1).tolist()):
        if not largest > limit:
            yield judged(check, largest, False, passed)
            continue
        fit = residuals.fit
        high = values[residuals.place] > limit
        wrong = high & _disagrees(residuals)
        words = Verdicts(
            good,
            f"{_each_of(fit, wrong)} {does}, and disagrees with the other rows.",
            "Confirm those values; if one is a known error, list it under exclude.",
        )
        allowed = f"{_each_of(fit, high)} {does}, but does not clearly disagree with the other rows."
        yield judged(check, largest, True, words, "" if wrong.any() else allowed)


def leverage(stack: ResidualStack) -> Iterator[Check]:
    limit = max(0.5, 3 * stack.first.rank / stack.first.n)
    good = "No row is isolated among the predictors."
    does = "lies far out among the predictors"
    checks = _by_rows(stack, CheckName.LEVERAGE, stack.fixed_leverage, limit, good, does)
    for fit, check in zip(stack.fits, checks):
        # One row of counts holds many events, and a curve's parameter that one row fixes is flagged if it is in doubt.
        if check.statistic == 1 and fit.model.term_parts and not fit.distribution.known_scale and not fit.runaway.size:
            problem = f"{_each_of(fit, fit.fixed_leverage == 1)} alone fixes an estimate and cannot be tested."
            yield judged(CheckName.LEVERAGE, 1, True, Verdicts("", problem, "Confirm those values, or add replicates."))
        else:
            yield check


def cooks_distance(stack: ResidualStack) -> Iterator[Check]:
    distances = np.nan_to_num(stack.influence.cooks)
    does = "can move the estimates by more than their uncertainty"
    return _by_rows(stack, CheckName.COOKS_DISTANCE, distances, 1, "No single row drives the fit.", does)
