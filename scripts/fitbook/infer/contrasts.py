"""Adjusted means, their pairwise comparisons, letter groups and simple effects."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Integers
from fitbook.errors import FitError
from fitbook.expressions.formula import term_label
from fitbook.infer.linear_functions import Estimator
from fitbook.infer.predict import LinkValues, marginal
from fitbook.models.design import Design, level_codes
from fitbook.models.fit import Fit, Uncertainty
from fitbook.numerics.cells import cell_moments
from fitbook.numerics.letters import letter_groups
from fitbook.numerics.multiplicity import Tail, adjusted_p, critical_value, dunnett_tail, range_tail
from fitbook.results.estimates import Contrast, Mean

_MOST_COMPARED_CELLS = 12  # of an interaction
_NO_SCATTER = 1e-20  # of the residual variance


class Cells(NamedTuple):
    """The levels of a factor, or the combinations of levels of an interaction of factors."""

    term: str
    factors: dict[str, tuple[str, ...]]  # the levels of each, under its name in the formula
    grid: Mapping[str, Integers]  # each cell's level, by column
    of_row: Integers

    @property
    def labels(self) -> list[str]:
        return [":".join(cell) for cell in product(*self.factors.values())]


def factor_terms(fit: Fit[Design]) -> Iterator[Cells]:
    design = fit.model
    for term in design.formula.terms:
        if not all(variable in design.factors for variable in term):
            continue
        variables = {design.factors[variable]: term_label((variable,)) for variable in term}
        levels = {name: design.levels[name] for name in variables}
        shape = tuple(map(len, levels.values()))
        if math.prod(shape) <= limits.COMPARED_LEVELS:
            grid = dict(zip(levels, np.indices(shape).reshape(len(shape), -1)))
            of_row = np.ravel_multi_index([level_codes(fit.frame, *factor) for factor in levels.items()], shape)
            yield Cells(term_label(term), dict(zip(variables.values(), levels.values())), grid, np.asarray(of_row))


def _own_variances(fit: Fit[Design], cells: Cells) -> Uncertainty:
    """Of each cell's mean, from that cell's rows alone."""
    ordinary = not (fit.spec.weights or fit.distribution.discrete or fit.distribution.resistant)
    if set(fit.spec.predictors) != cells.grid.keys() or not ordinary:
        raise FitError("contrasts: games_howell needs an unweighted linear model of one factor. Use tukey here.")
    counts, _, variances = cell_moments(fit.residuals, cells.of_row, len(cells.labels))
    variances[variances < _NO_SCATTER * fit.scale**2] = 0
    return Uncertainty(np.sqrt(variances / counts), counts - 1.0)


def _welch_difference(own: Uncertainty, later: Integers, earlier: Integers) -> Uncertainty:
    variance = own.error**2
    share = variance**2 / own.df
    total = variance[later] + variance[earlier]
    total[total == 0] = np.nan  # two groups with no scatter have no test
    return Uncertainty(np.sqrt(total), total**2 / (share[later] + share[earlier]))


def _tail(fit: Fit[Design], differences: Floats, pairs: Integers, errors: Floats) -> Tail:
    if fit.spec.contrasts == "dunnett" and len(pairs) > 1 and errors.all():
        unit = differences @ fit.root / errors[:, None]
        return dunnett_tail(np.nan_to_num(unit @ unit.T))
    return range_tail(len(np.unique(pairs)))


def _pairs(fit: Fit[Design], found: LinkValues, members: Integers) -> Integers:
    """Later and earlier cells, among those that have a mean."""
    known = [cell for cell in members.tolist() if np.isfinite(found.value[cell])]
    against = members[:1].tolist() if fit.spec.contrasts == "dunnett" else known
    return np.array([(i, j) for i in known for j in against if j < i and j in known], int).reshape(-1, 2)


def _contrasts(
    estimator: Estimator, cells: Cells, found: LinkValues, pairs: Integers, labels: list[str]
) -> list[Contrast]:
    """One family of comparisons, adjusted together."""
    fit = estimator.fit
    if not len(pairs) or fit.spec.contrasts in ("none", "dunn"):
        return []
    later, earlier = pairs.T
    differences = found.gradient[later] - found.gradient[earlier]
    if fit.spec.contrasts == "games_howell":
        uncertainty = _welch_difference(_own_variances(fit, cells), later, earlier)
    else:
        uncertainty = fit.uncertainty(differences)
    tail = _tail(fit, differences, pairs, uncertainty.error)
    critical = critical_value(tail, estimator.level, uncertainty.df, len(pairs) + 1)
    tests = estimator.values(differences @ fit.params, differences, uncertainty, critical, likelihood_ratio=True)
    p_values = adjusted_p(tail, np.array([test["statistic"] for test in tests]), uncertainty.df)
    rows = []
    for (first, second), test, p_value in zip(pairs.tolist(), tests, p_values.tolist()):
        test["p_value"] = p_value
        rows.append(Contrast(cells.term, labels[first], labels[second], fit.spec.contrasts, **test))
    return rows


def _means(estimator: Estimator, cells: Cells, found: LinkValues) -> list[Mean]:
    fit = estimator.fit
    uncertainty = found.uncertainty
    if fit.spec.contrasts == "games_howell":
        uncertainty = _own_variances(fit, cells)
        uncertainty.error[uncertainty.error == 0] = np.nan
    counts = np.bincount(cells.of_row, minlength=len(found.value)).tolist()
    values = estimator.values(found.value, found.gradient, uncertainty)
    means = [Mean(cells.term, label, n, **own) for label, n, own in zip(cells.labels, counts, values)]
    for mean in means if fit.link.scale else ():
        linear = np.array([mean.estimate, mean.conf_low, mean.conf_high])
        mean.estimate, mean.conf_low, mean.conf_high = fit.link.inverse(linear).tolist()
        mean.std_error *= float(fit.link.slope(mean.estimate))
    return means


def _simple_effects(estimator: Estimator, cells: Cells, found: LinkValues) -> Iterator[Contrast]:
    """The levels of each of two factors, compared within each level of the other."""
    (first, first_levels), (second, second_levels) = cells.factors.items()
    table = np.arange(len(found.value)).reshape(len(first_levels), len(second_levels))
    combinations = list(product(first_levels, second_levels))
    for side, term, held, members in (
        (0, f"{first} | {second}", second_levels, table.T),
        (1, f"{second} | {first}", first_levels, table),
    ):
        labels = [combination[side] for combination in combinations]
        for within, own in zip(held, members):
            for contrast in _contrasts(estimator, cells, found, _pairs(estimator.fit, found, own), labels):
                contrast.term = term
                contrast.within = within
                yield contrast


def compare_levels(estimator: Estimator, cells: Cells) -> tuple[list[Mean], list[Contrast]]:
    fit = estimator.fit
    found = marginal(fit, cells.grid)
    means = _means(estimator, cells, found)
    known = np.flatnonzero(np.isfinite(found.value))
    contrasts = []
    if len(cells.grid) == 1 or len(known) <= _MOST_COMPARED_CELLS:
        pairs = _pairs(fit, found, np.arange(len(means)))
        contrasts = _contrasts(estimator, cells, found, pairs, cells.labels)
    if contrasts and fit.spec.contrasts != "dunnett" and all(np.isfinite(each.p_value) for each in contrasts):
        different = [(i, j) for (i, j), each in zip(pairs.tolist(), contrasts) if each.p_value < 1 - estimator.level]
        highest_first = known[np.argsort(-found.value[known], kind="stable")]
        for index, letters in letter_groups(highest_first, different).items():
            means[index].letters = letters
    if len(cells.grid) == 2:
        contrasts += _simple_effects(estimator, cells, found)
    return means, contrasts
