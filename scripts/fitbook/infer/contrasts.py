"""Adjusted means, their pairwise comparisons, and letter groups."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Integers
from fitbook.errors import FitError
from fitbook.expressions.formula import term_label
from fitbook.infer.predict import LinkValues, marginal
from fitbook.infer.wald import wald
from fitbook.models.design import Design, level_codes
from fitbook.models.fit import Fit, Uncertainty
from fitbook.numerics.cells import cell_moments
from fitbook.numerics.letters import letter_groups
from fitbook.numerics.multiplicity import Tail, adjusted_p, critical_value, dunnett_tail, range_tail
from fitbook.results.estimates import Contrast, Mean

_MOST_COMPARED_CELLS = 12  # of an interaction


class Cells(NamedTuple):
    """The levels of a factor, or the combinations of levels of an interaction of factors."""

    term: str
    labels: list[str]
    grid: Mapping[str, Integers]
    of_row: Integers


def factor_terms(fit: Fit[Design]) -> Iterator[Cells]:
    design = fit.model
    for term in design.formula.terms:
        if not all(variable in design.factors for variable in term):
            continue
        levels = {design.factors[variable]: design.levels[design.factors[variable]] for variable in term}
        shape = tuple(map(len, levels.values()))
        if math.prod(shape) <= limits.COMPARED_LEVELS:
            grid = dict(zip(levels, np.indices(shape).reshape(len(shape), -1)))
            of_row = np.ravel_multi_index([level_codes(fit.frame, *factor) for factor in levels.items()], shape)
            labels = [":".join(cell) for cell in product(*levels.values())]
            yield Cells(term_label(term), labels, grid, np.asarray(of_row))


def _own_variances(fit: Fit[Design], cells: Cells) -> Uncertainty:
    """Of each cell's mean, from that cell's rows alone."""
    ordinary = not (fit.spec.weights or fit.distribution.discrete or fit.distribution.resistant)
    if set(fit.spec.predictors) != cells.grid.keys() or not ordinary:
        raise FitError("contrasts: games_howell needs an unweighted linear model of one factor. Use errors: HC3 here.")
    counts, _, variances = cell_moments(fit.residuals, cells.of_row, len(cells.labels))
    return Uncertainty(np.sqrt(variances / counts), counts - 1.0)


def _welch_difference(own: Uncertainty, later: Integers, earlier: Integers) -> Uncertainty:
    variance = own.error**2
    share = variance**2 / own.df
    total = variance[later] + variance[earlier]
    return Uncertainty(np.sqrt(total), total**2 / (share[later] + share[earlier]))


def _pooled_difference(fit: Fit[Design], gradient: Floats, later: Integers, earlier: Integers) -> Uncertainty:
    # Products of small matrices: a row of the design for each of thousands of pairs would be large.
    spread = gradient @ fit.root
    covariance = spread @ spread.T
    errors = np.sqrt(covariance[later, later] + covariance[earlier, earlier] - 2 * covariance[later, earlier])
    if fit.null_space.size:
        errors[fit.is_inestimable(gradient[later] - gradient[earlier])] = np.nan
    return Uncertainty(errors, fit.df_tests)


def _tail(fit: Fit[Design], gradient: Floats, pairs: Integers, errors: Floats) -> Tail:
    if fit.spec.contrasts == "dunnett" and len(pairs) > 1 and errors.all():
        unit = (gradient[pairs[:, 0]] - gradient[pairs[:, 1]]) @ fit.root / errors[:, None]
        return dunnett_tail(np.nan_to_num(unit @ unit.T))
    return range_tail(len(np.unique(pairs)))


def _contrasts(fit: Fit[Design], cells: Cells, gradient: Floats, pairs: Integers, level: float) -> list[Contrast]:
    later, earlier = pairs.T
    if fit.spec.contrasts == "games_howell":
        uncertainty = _welch_difference(_own_variances(fit, cells), later, earlier)
    else:
        uncertainty = _pooled_difference(fit, gradient, later, earlier)
    tail = _tail(fit, gradient, pairs, uncertainty.error)
    values = (gradient - gradient[0]) @ fit.params
    margins = critical_value(tail, level, uncertainty.df, len(pairs) + 1) * uncertainty.error
    tests = wald(fit, values[later] - values[earlier], uncertainty, margins)
    p_values = adjusted_p(tail, np.array([test["statistic"] for test in tests]), uncertainty.df)
    rows = []
    for (first, second), test, p_value in zip(pairs.tolist(), tests, p_values.tolist()):
        test["p_value"] = p_value
        rows.append(Contrast(cells.term, cells.labels[first], cells.labels[second], fit.spec.contrasts, **test))
    return rows


def _means(fit: Fit[Design], cells: Cells, found: LinkValues, level: float) -> list[Mean]:
    uncertainty = _own_variances(fit, cells) if fit.spec.contrasts == "games_howell" else found.uncertainty
    margin = uncertainty.margin(level)
    centre, lower, upper = (fit.link.inverse(found.value + side) for side in (0, -margin, margin))
    columns = np.array([centre, uncertainty.error * fit.link.slope(centre), lower, upper]).T.tolist()
    counts = np.bincount(cells.of_row, minlength=len(centre)).tolist()
    return [
        Mean(cells.term, label, n, estimate=estimate, std_error=error, conf_low=low, conf_high=high)
        for label, n, (estimate, error, low, high) in zip(cells.labels, counts, columns)
    ]


def compare_levels(fit: Fit[Design], cells: Cells, level: float) -> tuple[list[Mean], list[Contrast]]:
    found = marginal(fit, cells.grid)
    means = _means(fit, cells, found, level)
    method = fit.spec.contrasts
    known = np.flatnonzero(np.isfinite(found.value)).tolist()
    pairs = [(i, j) for i in known for j in known if j < i and (j == 0 or method != "dunnett")]
    if not pairs or method == "none" or (len(cells.grid) > 1 and len(known) > _MOST_COMPARED_CELLS):
        return means, []
    contrasts = _contrasts(fit, cells, found.gradient, np.array(pairs), level)
    if method != "dunnett" and all(np.isfinite(contrast.p_value) for contrast in contrasts):
        different = [pair for pair, contrast in zip(pairs, contrasts) if contrast.p_value < 1 - level]
        highest_first = np.array(known)[np.argsort(-found.value[known], kind="stable")]
        for index, letters in letter_groups(highest_first, different).items():
            means[index].letters = letters
    return means, contrasts
