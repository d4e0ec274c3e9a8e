"""Does a mixed model lack a random effect? If an effect differs between subjects, its test is far too confident."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

import numpy as np
import scipy

from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.verdicts import Trial, Verdicts
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import Node, names
from fitbook.models.family import CheckName
from fitbook.models.mixed import MixedFit
from fitbook.models.random_design import Grouping
from fitbook.numerics.mixed import MixedProblem, block_diagonal
from fitbook.numerics.random_effects import RandomTerm, crossed_effects, same_levels
from fitbook.results.measures import Significance

_MOST_TESTS = 4
_MOST_CROSSED = 100  # effects; each test is a fit
_FEWEST_LEVELS = 3
_SMALLEST_GAIN = 0.002  # in the criterion, for each row


class _Omitted(NamedTuple):
    grouping: Grouping
    variable: Node
    term: RandomTerm
    remedy: str


def _slope(fit: MixedFit, grouping: Grouping, variable: Node) -> _Omitted | None:
    design = fit.model
    columns = design.matrix(fit.frame)[:, design.columns_of([design.formula.terms.index((variable,))])]
    if columns.shape[1] > 1 or not grouping.varies_within(columns[:, 0]) or 2 * len(grouping) >= fit.n:
        return None
    term = RandomTerm(grouping.codes, (columns - columns.mean()) * fit.root_weights[:, None])
    slope = term_label((variable,))
    return _Omitted(grouping, variable, term, f"Add {slope} to its random effects, as in ({slope} | {grouping.name}).")


def _cells(fit: MixedFit, grouping: Grouping, variable: Node) -> _Omitted | None:
    cells = Grouping.of((*grouping.columns, fit.model.factors[variable]), fit.frame)
    if 3 * len(cells) > 2 * fit.n or any(same_levels(cells.codes, each.grouping.codes) for each in fit.components):
        return None
    term = RandomTerm(cells.codes, fit.root_weights[:, None])
    return _Omitted(grouping, variable, term, f"Add + (1 | {cells.name}) to the formula.")


def _candidates(fit: MixedFit) -> Iterator[_Omitted]:
    """Each main effect that varies within the levels of a grouping, and has no random effect there."""
    for grouping in fit.groupings:
        sloped = {name for each in fit.components if each.grouping.name == grouping.name for name in each.predictors}
        for variable, *others in fit.model.formula.terms if len(grouping) >= _FEWEST_LEVELS else ():
            if others or not sloped.isdisjoint(names(variable)):
                continue
            found = (_cells if variable in fit.model.factors else _slope)(fit, grouping, variable)
            if found and crossed_effects([*fit.solution.problem.terms, found.term]) <= _MOST_CROSSED:
                yield found


def _trial(fit: MixedFit, omitted: _Omitted) -> Trial:
    """By the restricted likelihood ratio. With no such effect it is 0 half the time, and else chi-squared on 1 df."""
    solution = fit.solution
    problem = MixedProblem([*solution.problem.terms, omitted.term], solution.problem.fixed, solution.problem.y)
    start = block_diagonal([solution.factor, np.full((1, 1), 0.5)])
    gain = max(solution.criterion - problem.least_criterion(start), 0)
    effect = term_label((omitted.variable,))
    words = Verdicts(
        f"No difference in the effect of {effect} between the levels of {omitted.grouping.name} was detected.",
        f"The effect of {effect} differs between the levels of {omitted.grouping.name}, which the model does not "
        "allow for, so its interval is too narrow.",
        omitted.remedy,
    )
    test = Significance(gain, float(scipy.special.chdtrc(1, gain)) / 2)
    term = f"{omitted.grouping.name}:{effect}"
    return Trial(CheckName.RANDOM_SLOPES, test, gain > _SMALLEST_GAIN * fit.n, words, term=term)


def omitted_effects(residuals: Residuals) -> list[Trial]:
    fit = cast(MixedFit, residuals.fit)
    return [_trial(fit, omitted) for omitted in islice(_candidates(fit), _MOST_TESTS)]
