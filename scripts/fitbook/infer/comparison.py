"""Rank the models of one response on the rows that they share, and compare a polynomial's degrees."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from fitbook.errors import FitbookError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Name, deparse, names, unwrap
from fitbook.infer.hypotheses import significance
from fitbook.infer.measures import criteria, measures
from fitbook.models.family import Analysis
from fitbook.models.fit import Fit
from fitbook.results.measures import Comparison, ScanStep, Significance

Rivals = dict[str, Fit[Any]]
_TIE_DIGITS = 7  # of AICc: within these, the config's order decides


def press(fit: Fit[Any]) -> float:
    """The sum of squared leave-one-out errors."""
    if fit.distribution.discrete or fit.leverage.max() == 1:
        return np.nan
    return float(np.sum((fit.pearson / (1 - fit.leverage)) ** 2))


def _log_jacobian(fit: Fit[Any]) -> float:
    """What turns the likelihood of a transformed response into that of the response itself."""
    columns = names(fit.spec.response)
    if len(columns) > 1 or fit.distribution.discrete or isinstance(unwrap(fit.spec.response), Name):
        return 0.0
    y = fit.frame.numbers(columns[0])
    step = 1e-30 * np.abs(y).max()
    slopes = Evaluator(fit.frame, {columns[0]: y + 1j * step})(fit.sample.response).imag / step
    total = np.log(np.abs(slopes)).sum()
    return float(total) if np.isfinite(total) else np.nan


def _is_nested(small: Fit[Any], large: Fit[Any]) -> bool:
    def kind(fit: Fit[Any]) -> object:
        return fit.link.name, fit.distribution.name, fit.spec.response, fit.model.form

    if small.rank >= large.rank or kind(small) != kind(large):
        return False
    return np.array_equal(small.sample.weights, large.sample.weights) and large.model.contains(large, small)


def nested_test(small: Fit[Any], large: Fit[Any]) -> Significance:
    if large.untestable:
        return Significance(p_value=np.nan if small.exact else 0.0)
    # Deviances under two values of a distribution's own parameter cannot be compared.
    lost = 2 * (large.log_likelihood - small.log_likelihood) if large.auxiliary else small.deviance - large.deviance
    return significance(large, large.rank - small.rank, lost / large.scale**2)


def _on_shared_rows(fits: Rivals) -> Rivals:
    rows = reduce(
        lambda a, b: a if np.array_equal(a, b) else np.intersect1d(a, b), (f.frame.rows for f in fits.values())
    )
    if not len(rows):
        return {}
    shared = {}
    for name, fit in fits.items():
        with suppress(FitbookError):  # it has too few rows in common with the others, and stays unranked
            shared[name] = fit if fit.n == len(rows) else fit.family.fit(fit.sample.take(np.isin(fit.frame.rows, rows)))
    return shared


def _ranked(fits: Rivals, response: str) -> Iterator[tuple[str, Comparison]]:
    scores = {name: criteria(fit, _log_jacobian(fit)).aicc for name, fit in fits.items()}
    order = sorted((name for name in fits if np.isfinite(scores[name])), key=lambda n: round(scores[n], _TIE_DIGITS))
    total = sum(np.exp((scores[order[0]] - scores[name]) / 2) for name in order)
    one_scale = len({(fit.spec.response, fit.spec.weights) for fit in fits.values()}) == 1
    largest_first = sorted(fits, key=lambda name: -fits[name].rank)
    for name, fit in fits.items():
        row = Comparison(response, fit.n, scores[name])
        if one_scale or (isinstance(fit.spec.response, Name) and not fit.spec.weights):
            row.press = press(fit)
        if name in order:
            row.rank = order.index(name) + 1
            row.delta_aicc = max(scores[name] - scores[order[0]], 0)
            row.weight = float(np.exp(-row.delta_aicc / 2) / total)
        if inner := next((other for other in largest_first if _is_nested(fits[other], fit)), None):
            row.nested = inner
            row.df = fit.rank - fits[inner].rank
            row.statistic, row.p_value = nested_test(fits[inner], fit)
        yield name, row


def compare_models(fits: Rivals) -> Iterator[tuple[str, Comparison]]:
    by_response = defaultdict[tuple[str, str], Rivals](dict)
    for name, fit in fits.items():
        columns = names(fit.spec.response)
        comparable = len(columns) == 1 and not fit.distribution.discrete
        if Analysis.RANKING in fit.family.analyses:
            by_response[columns[0] if comparable else deparse(fit.spec.response), fit.link.name][name] = fit
    for (response, _), rivals in by_response.items():
        if len(rivals) > 1 and len(shared := _on_shared_rows(rivals)) > 1:
            yield from _ranked(shared, response)


def scan_steps(scan: str, fits: list[Fit[Any]]) -> list[ScanStep]:
    """Each degree with the test of its top term."""
    steps = []
    for index, fit in enumerate(fits):
        own = measures(fit)
        test = nested_test(fits[index - 1], fit) if index else Significance(own.statistic, own.p_value)
        steps.append(
            ScanStep(scan, fit.spec.degree or 0, own.r_squared, own.adj_r_squared, own.aicc, *test, press(fit))
        )
    return steps
