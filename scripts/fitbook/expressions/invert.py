"""Undo a transformation of one column, such as log(y + 1) or 1 / sqrt(y)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Call, Chain, Name, Node, is_call, names, unwrap

_CONSTANTS: Any = None  # the columns of an expression that names none
_INVERSES: dict[str, Callable[[Floats], Floats]] = {
    "-": np.negative,
    "+": np.positive,
    "log1p": np.expm1,
    "exp": lambda value: np.log(np.maximum(value, 0)),
    "exp10": lambda value: np.log10(np.maximum(value, 0)),
    "expm1": lambda value: np.log1p(np.maximum(value, -1)),
    # A limit can overshoot the function's range. It then stops at the end of that range.
    "sqrt": lambda value: np.maximum(value, 0) ** 2,
    "asin": lambda value: np.sin(np.clip(value, -np.pi / 2, np.pi / 2)),
}


def log_unit(node: Node) -> float | None:
    """If the expression is a logarithm: the natural logarithm of its base."""
    node = unwrap(node)
    if not isinstance(node, Call) or not is_call(node, "log", "log2", "log10"):
        return None
    bases = [*node.args[1:], *(value for _, value in node.options)]
    if any(map(names, bases)):
        return None
    base = Evaluator(_CONSTANTS)(bases[0]) if bases else {"log": np.e, "log2": 2, "log10": 10}[node.function]
    return float(np.log(base))


def _through_chain(node: Chain, values: Floats) -> Floats | None:
    left = node.args[0] if len(node.args) == 2 else Chain(node.operators[:-1], node.args[:-1])
    operator, right = node.operators[-1], node.args[-1]
    if operator not in ("+", "-", "*", "/") or bool(names(left)) == bool(names(right)):
        return None
    constant = Evaluator(_CONSTANTS)(right if names(left) else left)
    if names(left):
        undo = {"+": np.subtract, "-": np.add, "*": np.divide, "/": np.multiply}[operator]
        return invert(left, undo(values, constant))
    undone = {"+": values - constant, "-": constant - values, "*": values / constant, "/": constant / values}
    return invert(right, undone[operator])


def invert(node: Node, values: Floats) -> Floats | None:
    """The column's values at which the expression has these. None if it cannot be undone step by step."""
    node = unwrap(node)
    if isinstance(node, Name):
        return values
    if isinstance(node, Chain):
        return _through_chain(node, values)
    if not isinstance(node, Call):
        return None
    if unit := log_unit(node):
        return invert(node.args[0], np.exp(values * unit))
    if node.function == "^" and not names(node.args[1]):
        return invert(node.args[0], np.maximum(values, 0) ** (1 / Evaluator(_CONSTANTS)(node.args[1])))
    return invert(node.args[0], _INVERSES[node.function](values)) if node.function in _INVERSES else None
