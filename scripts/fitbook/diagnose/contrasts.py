"""Adjusted means, their pairwise comparisons, and letter groups."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from fitbook import limits
from fitbook.arrays import Floats, Integers
from fitbook.diagnose.measures import estimate_rows
from fitbook.diagnose.predict import predict, typical_rows
from fitbook.errors import FitError
from fitbook.expressions.formula import term_label
from fitbook.fit.design import Design, level_codes
from fitbook.fit.result import Fit, inverse_link, link_slope
from fitbook.numerics.cells import cell_moments
from fitbook.numerics.letters import letter_groups
from fitbook.numerics.multiplicity import adjusted_p, critical_value, dunnett_tail, range_tail
from fitbook.tables import Row, Tables


class Cells(NamedTuple):
    """The levels of a factor, or the combinations of levels of an interaction of factors."""

    term: str
    labels: list[str]
    grid: Mapping[str, Integers]
    of_row: Integers


def factor_terms(fit: Fit) -> Iterator[Cells]:
    if not isinstance(design := fit.model, Design):
        return
    for term in design.terms.terms:
        if all(variable in design.factors for variable in term):
            levels = {design.factors[variable]: design.levels[design.factors[variable]] for variable in term}
            shape = tuple(map(len, levels.values()))
            if math.prod(shape) <= limits.COMPARED_LEVELS:
                grid = dict(zip(levels, np.indices(shape).reshape(len(shape), -1)))
                of_row = np.ravel_multi_index([level_codes(fit.frame, *factor) for factor in levels.items()], shape)
                yield Cells(
                    term_label(term),
                    [":".join(cell) for cell in product(*levels.values())],
                    grid,
                    np.asarray(of_row),
                )


def _unequal_variances(fit: Fit, cells: Cells, later: Integers, earlier: Integers) -> tuple[Floats, Floats]:
    if set(fit.spec.predictors) != cells.grid.keys() or fit.spec.weights or fit.spec.family != "linear":
        raise FitError("contrasts: games_howell needs an unweighted linear model of one factor. Use errors: HC3 here.")
    counts, _, variances = cell_moments(fit.residuals, cells.of_row, len(cells.labels))
    first, second = (variances / counts)[later], (variances / counts)[earlier]
    return np.sqrt(first + second), (first + second) ** 2 / (
        first**2 / (counts[later] - 1) + second**2 / (counts[earlier] - 1)
    )


def _contrasts(fit: Fit, cells: Cells, gradient: Floats, pairs: Integers, level: float) -> list[Row]:
    later, earlier = pairs.T
    # Products of small matrices: a row of the design for each of thousands of pairs would be large.
    spread, values = gradient @ fit.root, (gradient - gradient[0]) @ fit.params
    covariance = spread @ spread.T
    errors = np.sqrt(covariance[later, later] + covariance[earlier, earlier] - 2 * covariance[later, earlier])
    if fit.null_space.size:
        errors[fit.is_inestimable(gradient[later] - gradient[earlier])] = np.nan
    df: Floats | float = fit.df_tests
    if fit.spec.contrasts == "games_howell":
        errors, df = _unequal_variances(fit, cells, later, earlier)
    if fit.spec.contrasts == "dunnett" and len(pairs) > 1 and errors.all():
        unit = (spread[later] - spread[earlier]) / errors[:, None]
        tail = dunnett_tail(np.nan_to_num(unit @ unit.T))
    else:
        tail = range_tail(len(np.unique(pairs)))
    rows = estimate_rows(fit, values[later] - values[earlier], errors, critical_value(tail, level, df, len(pairs) + 1))
    p_values = adjusted_p(tail, np.array([row["statistic"] for row in rows]), df).tolist()
    names = (f"{cells.labels[i]} - {cells.labels[j]}" for i, j in pairs)
    return [
        {"contrast": name, **row, "p_value": p, "method": fit.spec.contrasts}
        for name, row, p in zip(names, rows, p_values)
    ]


def compare_levels(fit: Fit, level: float) -> Tables:
    tables: Tables = {"means": [], "contrasts": []}
    for cells in factor_terms(fit):
        assert isinstance(fit.model, Design)
        value, error, gradient = predict(
            fit, typical_rows(fit, cells.grid), fit.model.levels.keys() - cells.grid.keys()
        )
        known, letters = np.flatnonzero(np.isfinite(value)).tolist(), {}
        pairs = np.array(
            [(i, j) for i in known for j in known if j < i and (j == 0 or fit.spec.contrasts != "dunnett")]
        )
        one_way = len(cells.grid) == 1
        if len(pairs) and fit.spec.contrasts != "none" and (one_way or len(known) <= 12):
            rows = _contrasts(fit, cells, gradient, pairs, level)
            tables["contrasts"] += [{"term": cells.term, **row} for row in rows]
            if fit.spec.contrasts != "dunnett" and all(np.isfinite(row["p_value"]) for row in rows):
                different = [tuple(pair) for pair, row in zip(pairs.tolist(), rows) if row["p_value"] < 1 - level]
                letters = letter_groups(np.array(known)[np.argsort(-value[known], kind="stable")], different)
        if fit.spec.contrasts == "games_howell":
            counts, _, variances = cell_moments(fit.residuals, cells.of_row, len(cells.labels))
            error = np.sqrt(variances / counts)
            margin = -special.stdtrit(counts - 1, (1 - level) / 2) * error
        else:
            margin = fit.critical(level) * error
        mean, low, high = (inverse_link(fit.link, value + side) for side in (0, -margin, margin))
        columns = {"n": np.bincount(cells.of_row, minlength=len(value)), "estimate": mean}
        columns |= {"std_error": error * link_slope(fit.link, mean), "conf_low": low, "conf_high": high}
        for index, label in enumerate(cells.labels):
            row = {name: column[index].item() for name, column in columns.items()}
            tables["means"].append({"term": cells.term, "level": label, **row, "letters": letters.get(index, "")})
    return tables
