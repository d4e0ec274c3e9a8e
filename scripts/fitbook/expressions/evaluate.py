"""Evaluate an expression on columns. Truth values are 1, 0 and NaN, which gives R's logic of missing values."""

from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any, Protocol

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.expressions.nodes import BARS, COMPARISONS, Call, Chain, Name, Node, Number, Text, names, walk
from fitbook.expressions.parser import ELEMENTARY


class ColumnSource(Protocol):
    def numbers(self, name: str) -> Floats: ...
    def missing(self, name: str) -> Mask: ...
    def against_text(self, name: str, text: str) -> tuple[Floats, float]: ...
    def comparable(self, left: str, right: str) -> tuple[Floats, Floats]: ...


def _absolute(value: Any) -> Any:
    # np.abs would discard the imaginary part that carries a complex-step derivative.
    return np.where(np.real(value) < 0, -value, value)


def _both(left: Any, right: Any) -> Any:
    return np.where((left == 0) | (right == 0), 0.0, np.abs(np.sign(left * right)))


def _negate(value: Any) -> Any:
    return 1 - np.abs(np.sign(value))


def _choose(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(np.isnan(condition), np.nan, np.where(np.real(condition) != 0, yes, no))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ELEMENTARY},
    **dict.fromkeys(("(", "I", "+", "offset"), np.positive),
    "-": np.negative,
    "!": _negate,
    "^": np.power,
    "abs": _absolute,
    "exp10": lambda value: np.power(10.0, value),
    "log": lambda value, base=None: np.log(value) if base is None else np.log(value) / np.log(base),
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "&": _both,
    **dict.fromkeys(BARS, lambda left, right: _negate(_both(_negate(left), _negate(right)))),
}
_TESTS = {"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater}
_TESTS |= {">=": np.greater_equal}


class Evaluator:
    """`values` shadow columns."""

    def __init__(self, columns: ColumnSource, values: Mapping[str, Any] | None = None) -> None:
        self.columns = columns
        self.values = values or {}

    def __call__(self, node: Node) -> Any:
        match node:
            case Number(value):
                return value
            case Name(name):
                return self.values[name] if name in self.values else self.columns.numbers(name)
            case Chain(operators, args) if operators[0] in COMPARISONS:
                return self._compare(operators[0], *args[:2])
            case Chain(operators, args):
                result = self(args[0])
                for operator, arg in zip(operators, args[1:]):
                    result = _OPERATORS[operator](result, self(arg))
                return result
            case Call("is.na", (Name(name),)) if name not in self.values:
                return self.columns.missing(name) * 1.0
            case Call("is.na", (arg,)):
                return np.isnan(self(arg)) * 1.0
            case Call("scale", (arg,)):
                value = self(arg)
                return (value - np.mean(value)) / np.std(value, ddof=1)
            case Call("ifelse", args):
                return _choose(*map(self, args))
            case Call("pmin" | "pmax" as function, args):
                # Complex numbers compare by their real parts first, so a derivative follows its value.
                return reduce(np.minimum if function == "pmin" else np.maximum, map(self, args))
            case Call(function, args, options):
                return _FUNCTIONS[function](
                    *map(self, args[:2]), *(self(value) for _, value in options[: 2 - len(args)])
                )
        return np.nan  # text that is compared with no column

    def _compare(self, operator: str, left: Node, right: Node) -> Any:
        if operator == "%in%":
            choices = right.args if isinstance(right, Call) and right.function == "c" else (right,)
            return reduce(np.logical_or, (self._compare("==", left, choice) == 1 for choice in choices)) * 1.0
        one: Any
        other: Any
        match left, right:
            case Name(name), Text(text) if name not in self.values:
                one, other = self.columns.against_text(name, text)
            case Text(text), Name(name) if name not in self.values:
                other, one = self.columns.against_text(name, text)
            case Name(first), Name(second) if not {first, second} & self.values.keys():
                one, other = self.columns.comparable(first, second)
            case _:
                one, other = self(left), self(right)
        return np.where(np.isnan(one) | np.isnan(other), np.nan, _TESTS[operator](one, other))


def learnt(node: Node, columns: ColumnSource, parameters: Collection[str] = ()) -> Node:
    """The expression with what it takes from these rows written in, so that it treats new rows alike.

    scale(x) becomes (x - mean) / sd, unless it holds one of the `parameters`.
    """
    if not any(isinstance(part, Call) and part.function == "scale" for part in walk(node)):
        return node
    assert isinstance(node, Call | Chain)
    args = tuple(learnt(arg, columns, parameters) for arg in node.args)
    if isinstance(node, Chain):
        return Chain(node.operators, args)
    if node.function != "scale" or not set(parameters).isdisjoint(names(node)):
        return Call(node.function, args, node.options)
    values = Evaluator(columns)(args[0])
    mean, deviation = (Number(float(size), repr(size)) for size in (np.mean(values), np.std(values, ddof=1)))
    return Chain(("/",), (Chain(("-",), (args[0], mean)), deviation))
