"""Quantities that are positive by nature, and so have their intervals on the log scale."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import special

from fitbook.expressions.nodes import names
from fitbook.models.design import Design
from fitbook.models.fit import Auxiliary, Fit
from fitbook.results.estimates import Coefficient, Flag, Quantity, Role


def _plain_terms(design: Design) -> set[str]:
    """The coefficients that hold whatever the other predictors are, unlike those in an interaction."""
    columns = [{name for variable in term for name in names(variable)} for term in design.formula.terms]
    uses = Counter(name for used in columns for name in used)
    plain = set()
    for column, index in zip(design.columns, design.term_of):
        alone = index >= 0 and len(column.shown) == 1 and all(uses[name] == 1 for name in columns[index])
        # With no intercept, a level's coefficient is its own odds or rate.
        if alone and (design.formula.intercept if column.indicators else len(design.columns_of([index])) == 1):
            plain.add(column.name)
    return plain


def ratios(fit: Fit[Design], coefficients: list[Coefficient], method: str) -> list[Quantity]:
    """Odds ratios or rate ratios, if the link makes exp(coefficient) one."""
    plain = _plain_terms(fit.model) if fit.link.ratio else set()
    found = []
    for each in coefficients:
        if each.term in plain and each.flag is not Flag.ALIASED:
            ratio = Quantity(Role.RATIO, fit.link.ratio, term=each.term, method=method, flag=each.flag)
            ratio.estimate, ratio.conf_low, ratio.conf_high = np.exp(
                [each.estimate, each.conf_low, each.conf_high]
            ).tolist()
            ratio.std_error = ratio.estimate * each.std_error
            ratio.gradient = None if each.gradient is None else ratio.estimate * each.gradient
            found.append(ratio)
    return found


def with_log_interval(quantity: Quantity, estimate: float, relative_error: float, critical: float) -> Quantity:
    factor = float(np.exp(critical * relative_error))
    quantity.estimate = estimate
    quantity.std_error = estimate * relative_error
    quantity.conf_low = estimate / factor
    quantity.conf_high = estimate * factor
    quantity.method = "log_wald"
    return quantity


def _correlation(own: Auxiliary, level: float) -> Quantity:
    """With Wald's interval of its atanh, as in nlme."""
    margin = special.ndtri((1 + level) / 2) * own.std_error / (1 - own.estimate**2)
    found = Quantity(Role.CORRELATION, own.name, estimate=own.estimate, std_error=own.std_error, method="atanh_wald")
    found.conf_low, found.conf_high = np.tanh(np.arctanh(own.estimate) + np.array([-margin, margin])).tolist()
    return found


def _positive(own: Auxiliary, critical: float) -> Quantity:
    return with_log_interval(Quantity(Role.AUXILIARY, own.name), own.estimate, own.std_error / own.estimate, critical)


def auxiliaries(fit: Fit[Any], level: float) -> list[Quantity]:
    return [
        _correlation(own, level) if own.correlation else _positive(own, fit.critical(level)) for own in fit.auxiliary
    ]
