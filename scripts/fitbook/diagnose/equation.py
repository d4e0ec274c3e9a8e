"""The fitted equation, with just enough digits to reproduce the fit."""

import math

import numpy as np

from fitbook.expressions.nodes import Call, Chain, Node, Number, deparse, unwrap
from fitbook.fit.curve import Curve
from fitbook.fit.design import Design
from fitbook.fit.result import Fit


def _number(value: float, resolution: float) -> Number:
    if abs(value) < 1e-8 * resolution < math.inf:
        return Number(0, "0")  # rounding error
    digits = 15
    if value and resolution > 0 and math.isfinite(resolution):
        digits = min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(resolution)) + 1, 3), 15)
    return Number(value, f"{float(f'{value:.{digits}g}'):.15g}")


def _resolutions(fit: Fit) -> list[float]:
    """For each estimate: a change that moves no fitted value by more than a small part of the scatter."""
    gradient = fit.model.bind(fit.frame.take(np.arange(0, fit.n, -(-fit.n // 2000))))(fit.params)[1]
    to_user = fit.model.conditioning.to_raw if isinstance(fit.model, Design) else fit.to_terms
    reach = np.abs(gradient @ np.linalg.inv(to_user)).max(axis=0)
    scatter = np.sqrt(np.mean(fit.residuals**2)) if fit.link == "identity" else 0.5
    return (max(scatter, 1e-9 * np.ptp(fit.fitted), 1e-13 * np.abs(fit.fitted).max()) / 500 / reach).tolist()


def _bracketed(node: Node) -> Node:
    return Call("(", (node,)) if isinstance(node, Chain) and node.operators[0] != "*" else node


def _sum_of_terms(fit: Fit, design: Design) -> Node:
    signs, terms = [], list[Node]()
    for column, estimate, resolution in zip(design.columns, fit.estimates.tolist(), _resolutions(fit)):
        if not math.isnan(estimate) and not (fit.exact and abs(estimate) < resolution):
            size = _number(abs(estimate) if terms else estimate, resolution)
            signs.append("-" if estimate < 0 else "+")
            terms.append(
                Chain(("*",) * len(column.shown), (size, *map(_bracketed, column.shown))) if column.shown else size
            )
    terms += [unwrap(offset.args[0]) for offset in design.terms.offsets if isinstance(offset, Call)]
    signs += ["+"] * len(design.terms.offsets)
    return Chain(tuple(signs[1:]), tuple(terms)) if len(terms) > 1 else terms[0] if terms else Number(0, "0")


def _curve(fit: Fit, curve: Curve) -> Node:
    numbers = {name: _number(value, 0) for name, value in fit.spec.fixed.items()}
    if not curve.by:
        numbers |= {name: _number(*pair) for name, *pair in zip(curve.names, fit.estimates.tolist(), _resolutions(fit))}
    shown: dict[str, Node] = {
        name: Call("(", (number,)) if number.value < 0 else number for name, number in numbers.items()
    }
    return curve.shape.equation(shown)


def equation(fit: Fit) -> Node:
    """The right-hand side. A joint fit keeps its letters, since each group has its own values."""
    if isinstance(fit.model, Design):
        return _sum_of_terms(fit, fit.model)
    assert isinstance(fit.model, Curve)
    return _curve(fit, fit.model)


def equation_text(fit: Fit, right: Node) -> str:
    response = deparse(fit.spec.response)
    left = {"identity": response, "logit": "logit(p)", "log": f"log({response})"}[fit.link]
    return f"{left} = {deparse(right)}"
