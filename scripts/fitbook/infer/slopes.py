"""Under an interaction: the slope of a number in each level of a factor, or at typical values of another number."""

from itertools import permutations

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Integers
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import Node, is_call, names
from fitbook.infer.linear_functions import Estimator
from fitbook.infer.predict import marginal
from fitbook.models.design import Design
from fitbook.models.fit import Fit
from fitbook.results.estimates import Slope

_QUARTILES = (0.25, 0.5, 0.75)


def is_plain_number(design: Design, variable: Node) -> bool:
    """Whether a variable is one numeric column of the design, and its data enter the model in no other way."""
    columns = names(variable)
    others = {other for term in design.formula.terms for other in term if other != variable}
    alone = len(columns) == 1 and not any(columns[0] in names(other) for other in (*others, *design.formula.offsets))
    return alone and variable not in design.factors and not is_call(variable, "poly", "ns")


def _settings(fit: Fit[Design], variable: Node) -> tuple[list[str], Floats | Integers]:
    """The labels and the values at which the other variable is held."""
    name = names(variable)[0]
    if variable in fit.model.factors:
        levels = fit.model.levels[name]
        return list(levels), np.arange(len(levels))
    values = np.unique(np.quantile(fit.frame.numbers(name), _QUARTILES, method="inverted_cdf"))
    return [f"{value:.6g}" for value in values], values


def _slopes(estimator: Estimator, variable: Node, other: Node) -> list[Slope]:
    """As emmeans' emtrends, for each unit of the variable as the formula has it."""
    fit = estimator.fit
    labels, held = _settings(fit, other)
    own = Evaluator(fit.frame)(variable)
    if len(labels) > limits.COMPARED_LEVELS or not np.ptp(own):
        return []
    name = names(variable)[0]
    ends = fit.frame.numbers(name)[[own.argmin(), own.argmax()]]
    low, high = (marginal(fit, {name: np.full(len(held), end), names(other)[0]: held}).gradient for end in ends)
    gradients = (high - low) / np.ptp(own)
    uncertainty = fit.uncertainty(gradients)
    estimates = np.where(fit.is_aliased(gradients), np.nan, gradients @ fit.params)
    found = estimator.values(estimates, gradients, uncertainty, likelihood_ratio=True)
    term = f"{term_label((variable,))} | {term_label((other,))}"
    return [Slope(term, label, **values) for label, values in zip(labels, found)]


def separate_slopes(estimator: Estimator) -> list[Slope]:
    design = estimator.fit.model
    found = []
    for term in design.formula.terms:
        for variable, other in permutations(term) if len(term) == 2 else ():
            if is_plain_number(design, variable) and len(names(other)) == 1:
                found += _slopes(estimator, variable, other)
    return found
