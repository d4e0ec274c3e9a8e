"""Rank the models of one response on the rows that they share, and compare a polynomial's degrees."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from fitbook.errors import FitbookError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Name, deparse, names, unwrap
from fitbook.infer.hypotheses import significance
from fitbook.infer.measures import criteria, measures
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.models.stack import Stack
from fitbook.results.measures import Comparison, ScanStep, Significance

Rivals = dict[str, Fit[Any]]
_TIE_DIGITS = 7  # of AICc: within these, the config's order decides


def press(fit: Fit[Any]) -> float:
    """The sum of squared leave-one-out errors."""
    least_squares = fit.family.sums_of_squares and not (fit.distribution.discrete or fit.distribution.resistant)
    if not least_squares or fit.leverage.max() == 1:
        return np.nan
    return float(np.sum((fit.pearson / (1 - fit.leverage)) ** 2))


def _log_jacobian(fit: Fit[Any]) -> float:
    """What turns the likelihood of a transformed response into that of the response itself.

    NaN unless the transformation has a finite slope of one sign on every row. At sqrt(0) the complex step gives a
    slope that grows as the step shrinks, which is how that is seen.
    """
    columns = names(fit.spec.response)
    if len(columns) > 1 or fit.distribution.discrete or isinstance(unwrap(fit.spec.response), Name):
        return 0.0
    y = fit.frame.numbers(columns[0])
    steps = np.array([1e-30, 1e-40]) * np.abs(y).max()
    slopes, again = (
        Evaluator(fit.frame, {columns[0]: y + 1j * step})(fit.sample.response).imag / step for step in steps
    )
    if not (np.allclose(slopes, again, atol=0) and ((slopes > 0).all() or (slopes < 0).all())):
        return np.nan
    # A bound adds a probability, which no transformation changes.
    return float(np.log(np.abs(slopes if fit.sides is None else slopes[fit.sides == 0])).sum())


def _is_nested(small: Fit[Any], large: Fit[Any]) -> bool:
    def kind(fit: Fit[Any]) -> object:
        errors = fit.distribution.name, fit.distribution.known_scale, fit.family.without, fit.spec.random_effects
        return fit.link.name, errors, fit.spec.response, fit.model.form

    if small.rank >= large.rank or kind(small) != kind(large):
        return False
    return np.array_equal(small.sample.weights, large.sample.weights) and large.model.contains(large, small)


def nested_test(small: Fit[Any], large: Fit[Any]) -> Significance:
    if large.untestable:
        return Significance(p_value=np.nan if small.exact else 0.0)
    # Deviances under two values of a distribution's own parameter cannot be compared.
    if large.auxiliary or not large.family.sums_of_squares:
        lost = 2 * (large.log_likelihood - small.log_likelihood)
    else:
        lost = (small.deviance - large.deviance) / large.scale**2
    return significance(large, large.rank - small.rank, lost)


def _on_shared_rows(fits: Rivals) -> Rivals:
    all_rows = [fit.frame.rows for fit in fits.values()]
    rows: Any = reduce(lambda a, b: a if np.array_equal(a, b) else np.intersect1d(a, b), all_rows) if fits else []
    shared = {}
    for name, fit in fits.items() if len(rows) else ():
        with suppress(FitbookError):  # it has too few rows in common with the others, and stays unranked
            own = fit if fit.n == len(rows) else fit.family.fit(fit.sample.take(np.isin(fit.frame.rows, rows)))
            shared[name] = own.for_ranking()
    return shared


def _score(fit: Fit[Any], row: Comparison) -> None:
    """Its AICc, or the reason why it has none."""
    log_jacobian = _log_jacobian(fit)
    row.n = fit.n
    row.aicc = criteria(fit, log_jacobian).aicc
    if fit.untestable:
        row.reason = "its fit is exact, so its likelihood has no maximum"
    elif np.isnan(fit.log_likelihood):
        row.reason = f"{fit.spec.errors} models have no likelihood"
    elif np.isnan(log_jacobian):
        row.reason = f"{deparse(fit.spec.response)} has no finite slope at some of the values, or turns among them"
    elif np.isnan(row.aicc):
        row.reason = "it has too few rows for AICc"


def _measure(fit: Fit[Any]) -> Hashable:
    """Likelihoods can be compared only if they are of one kind: densities, or probabilities of the same counts."""
    return (fit.spec.response, fit.sample.weights.tobytes()) if fit.distribution.discrete else None


def _rank(fits: Rivals, rows: dict[str, Comparison]) -> None:
    kinds = {name: _measure(fit) for name, fit in fits.items() if not rows[name].reason}
    if not kinds:
        return
    ((commonest, _),) = Counter(kinds.values()).most_common(1)
    for name, kind in kinds.items():
        if kind != commonest:
            rows[name].aicc = np.nan
            rows[name].reason = "a model of counts can be compared only with others of the same counts and weights"
    order = sorted((name for name in kinds if not rows[name].reason), key=lambda n: round(rows[n].aicc, _TIE_DIGITS))
    deltas = np.array([max(rows[name].aicc - rows[order[0]].aicc, 0) for name in order])
    weights = np.exp(-deltas / 2) / np.exp(-deltas / 2).sum()
    for index, name in enumerate(order):
        rows[name].rank = index + 1
        if len(order) > 1:
            rows[name].delta_aicc = float(deltas[index])
            rows[name].weight = float(weights[index])


def _compared(rivals: Rivals, response: str) -> dict[str, Comparison]:
    rows = {name: Comparison(response, fit.n) for name, fit in rivals.items()}
    has_bounds = any(fit.sides is not None and fit.sides.any() for fit in rivals.values())
    for name, fit in rivals.items():
        if AnalysisName.RANKING not in fit.family.analyses:
            rows[name].reason = f"family {fit.family.name} has no likelihood"
        elif has_bounds and fit.sides is None:
            rows[name].reason = "it leaves out the rows that are only bounds"
    able = {name: fit for name, fit in rivals.items() if not rows[name].reason}
    fits = _on_shared_rows(able)
    for name in able.keys() - fits.keys():
        rows[name].reason = "it has too few rows in common with the others"
    one_scale = len({(fit.spec.response, fit.spec.weights) for fit in fits.values()}) == 1
    largest_first = sorted(fits, key=lambda name: -fits[name].rank)
    for name, fit in fits.items():
        row = rows[name]
        _score(fit, row)
        if one_scale or (isinstance(fit.spec.response, Name) and not fit.spec.weights):
            row.press = press(fit)
        if inner := next((other for other in largest_first if _is_nested(fits[other], fit)), None):
            row.nested = inner
            row.df = fit.rank - fits[inner].rank
            row.statistic, row.p_value = nested_test(fits[inner], fit)
    _rank(fits, rows)
    return rows


def compare_models(fits: Rivals) -> dict[str, Comparison]:
    by_response = defaultdict[str, Rivals](dict)
    for name, fit in fits.items():
        columns = names(fit.spec.response)
        by_response[columns[0] if len(columns) == 1 else deparse(fit.spec.response)][name] = fit
    found: dict[str, Comparison] = {}
    for response, rivals in by_response.items():
        if len(rivals) > 1:
            found |= _compared(rivals, response)
    return found


def scan_steps(scan: str, fits: list[Fit[Any]]) -> list[ScanStep]:
    """Each degree with the test of its top term."""
    steps = []
    for index, fit in enumerate(fits):
        own = measures(Stack([fit]))[0]
        test = nested_test(fits[index - 1], fit) if index else Significance(own.statistic, own.p_value)
        steps.append(
            ScanStep(scan, fit.spec.degree or 0, own.r_squared, own.adj_r_squared, own.aicc, *test, press(fit))
        )
    return steps
