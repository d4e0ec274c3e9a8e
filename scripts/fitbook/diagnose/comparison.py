"""Rank the models of one response on the rows that they share, and choose a polynomial's degree."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce

import numpy as np

from fitbook.diagnose.measures import criteria, measures
from fitbook.diagnose.verdicts import ALPHA
from fitbook.errors import FitbookError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Name, deparse, names, unwrap
from fitbook.fit.curve import Curve
from fitbook.fit.design import Design
from fitbook.fit.families import fit_sample
from fitbook.fit.result import Fit
from fitbook.fit.sigmoid import Sigmoid
from fitbook.numerics.tails import f_test
from fitbook.tables import Row


def press(fit: Fit) -> float:
    """The sum of squared leave-one-out errors."""
    return (
        float(np.sum((fit.pearson / (1 - fit.leverage)) ** 2))
        if fit.link == "identity" and fit.leverage.max() < 1
        else np.nan
    )


def _log_jacobian(fit: Fit) -> float:
    """What turns the likelihood of a transformed response into that of the response itself."""
    columns = names(fit.spec.response)
    if len(columns) > 1 or fit.link != "identity" or isinstance(unwrap(fit.spec.response), Name):
        return 0.0
    y, scales = fit.frame.numbers(columns[0]), dict[str, tuple[float, float]]()
    Evaluator(fit.frame, scales=scales)(fit.spec.response)
    step = 1e-30 * np.abs(y).max()
    total = np.log(
        np.abs(Evaluator(fit.frame, {columns[0]: y + 1j * step}, scales)(fit.spec.response).imag) / step
    ).sum()
    return float(total) if np.isfinite(total) else np.nan


def _is_nested(small: Fit, large: Fit) -> bool:
    alike = small.link == large.link and small.spec.response == large.spec.response
    if not (alike and small.rank < large.rank and np.array_equal(small.sample.weights, large.sample.weights)):
        return False
    if isinstance(small.model, Design) and isinstance(large.model, Design):
        rows = large.model.matrix(large.frame) @ large.inverse_root
        inner = small.model.matrix(small.frame) @ small.inverse_root
        metric = (large.sample.weights * large.variance)[:, None]
        outside = inner - rows @ (rows.T @ (metric * inner))
        return (
            small.model.terms.offsets == large.model.terms.offsets
            and np.abs(outside).max() < 1e-6 * np.abs(inner).max()
        )
    if not (isinstance(small.model, Curve) and isinstance(large.model, Curve)):
        return False
    shapes = small.model.shape, large.model.shape
    forms = {
        shape.kind if isinstance(shape, Sigmoid) else fit.spec.family for shape, fit in zip(shapes, (small, large))
    }
    held = [
        {**({"f": 0.0} if isinstance(shape, Sigmoid) and "f" not in shape.names else {}), **shape.fixed}
        for shape in shapes
    ]
    same_form = len(forms) == 1 and small.spec.right == large.spec.right and small.model.by in (None, large.model.by)
    return same_form and held[1].items() <= held[0].items()


def nested_test(small: Fit, large: Fit) -> Row:
    df = large.rank - small.rank
    if large.exact and large.link == "identity":
        return {"df": df, "p_value": np.nan if small.exact else 0.0}
    statistic = max(small.deviance - large.deviance, 0) / df / large.scale**2
    return {
        "df": df,
        "statistic": statistic * (1 if np.isfinite(large.df_tests) else df),
        "p_value": f_test(statistic, df, large.df_tests),
    }


def _on_shared_rows(fits: dict[str, Fit]) -> dict[str, Fit]:
    rows = reduce(
        lambda a, b: a if np.array_equal(a, b) else np.intersect1d(a, b), (fit.frame.rows for fit in fits.values())
    )
    shared = {}
    for name, fit in fits.items() if len(rows) else ():
        try:
            shared[name] = fit if fit.n == len(rows) else fit_sample(fit.sample.take(np.isin(fit.frame.rows, rows)))
        except FitbookError:
            continue  # it has too few rows in common with the others, and stays unranked
    return shared


def _ranked(fits: dict[str, Fit], response: str) -> Iterator[tuple[str, Row]]:
    scores = {name: criteria(fit, _log_jacobian(fit))["aicc"] for name, fit in fits.items()}
    order = sorted((name for name in fits if np.isfinite(scores[name])), key=lambda name: round(scores[name], 7))
    total = sum(np.exp((scores[order[0]] - scores[name]) / 2) for name in order)
    one_scale = len({(fit.spec.response, fit.spec.weights) for fit in fits.values()}) == 1
    for name, fit in fits.items():
        row: Row = {"response": response, "n": fit.n, "aicc": scores[name]}
        if one_scale or (isinstance(fit.spec.response, Name) and not fit.spec.weights):
            row["press"] = press(fit)
        if name in order:
            delta = max(scores[name] - scores[order[0]], 0)
            row |= {"rank": order.index(name) + 1, "delta_aicc": delta, "weight": float(np.exp(-delta / 2) / total)}
        largest_first = sorted(fits, key=lambda other: -fits[other].rank)
        if inner := next((other for other in largest_first if _is_nested(fits[other], fit)), None):
            row |= {"nested": inner, **nested_test(fits[inner], fit)}
        yield name, row


def compare_models(fits: dict[str, Fit]) -> Iterator[tuple[str, Row]]:
    by_response = defaultdict[tuple[str, str], dict[str, Fit]](dict)
    for name, fit in fits.items():
        columns = names(fit.spec.response)
        comparable = len(columns) == 1 and fit.link == "identity"
        if fit.spec.family != "robust":  # it has no likelihood
            by_response[columns[0] if comparable else deparse(fit.spec.response), fit.link][name] = fit
    for (response, _), rivals in by_response.items():
        if len(rivals) > 1 and len(shared := _on_shared_rows(rivals)) > 1:
            yield from _ranked(shared, response)


def scan_degrees(fits: list[Fit]) -> list[Row]:
    """Recommend the lowest degree that no higher one improves on, at 5% shared among those tests."""
    chosen = next(
        index
        for index, fit in enumerate(fits)
        if not any(
            nested_test(fit, higher)["p_value"] < ALPHA / (len(fits) - index - 1) for higher in fits[index + 1 :]
        )
    )
    if len(fits) == 1:
        reason = "it is the only degree fitted"
    elif chosen == len(fits) - 1:
        reason = "it improves significantly on the lower degrees; no higher one was fitted"
    else:
        reason = "no higher degree improves on it significantly" + (
            ", while the lower ones fall short" if chosen > 0 else ""
        )
    rows = []
    for index, fit in enumerate(fits):
        own = measures(fit)
        row = {"degree": fit.spec.degree, **{key: own.get(key) for key in ("r_squared", "adj_r_squared", "aicc")}}
        test = nested_test(fits[index - 1], fit) if index else own
        row |= {"statistic": test.get("statistic"), "p_value": test.get("p_value"), "press": press(fit)}
        rows.append(row | {"recommended": index == chosen, "reason": reason if index == chosen else ""})
    return rows
