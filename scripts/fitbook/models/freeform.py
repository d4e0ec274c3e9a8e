"""A curve given as an expression."""

from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.nodes import Call, Chain, Name, Node, is_call, names, substitute
from fitbook.load.frame import Frame
from fitbook.models.shape import Shape, Values, WithGradient
from fitbook.numerics.pooling import Pooled

_INPUT = "\0input"  # no parameter's name can begin so
_NO_COLUMNS = Frame.of({})


def complex_step(function: Callable[[Values], Any], values: Values, names: Iterable[str]) -> dict[str, Any]:
    """Derivatives to the last digit, as no difference is taken: f'(x) = Im f(x + ih) / h."""
    gradients = {}
    for name in names:
        step = 1e-30 * np.where(values[name] == 0, 1, np.abs(values[name]))
        gradient = np.imag(function({**values, name: values[name] + 1j * step})) / step
        gradients[name] = np.where(np.isfinite(gradient), gradient, 0)
    return gradients


def _with_inputs(node: Node, parameters: Collection[str], inputs: dict[Node, str]) -> Node:
    """The expression with a name for each largest part that has columns but no parameter. `inputs` gains these."""
    used = names(node)
    if used and set(used).isdisjoint(parameters) and not is_call(node, "c"):
        return Name(inputs.setdefault(node, f"{_INPUT}{len(inputs)}"))
    if isinstance(node, Call | Chain):
        return replace(node, args=tuple(_with_inputs(arg, parameters, inputs) for arg in node.args))
    return node


class Freeform(Shape):
    from_user = True

    def __init__(self, spec: ModelSpec) -> None:
        self.names = spec.named_parameters
        self.fixed = spec.fixed
        self.start = spec.start
        self.form = spec.right
        self.shown = spec.right
        inputs: dict[Node, str] = {}
        self.expression = _with_inputs(spec.right, self.names, inputs)
        self.input_names = tuple(inputs.values())
        self.input_expressions = tuple(inputs)

    def learn(self, frame: Frame) -> Self:
        expressions = tuple(learnt(expression, frame) for expression in self.input_expressions)
        if expressions == self.input_expressions:
            return self
        own = copy(self)
        own.input_expressions = expressions
        return own

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(self.shown, numbers)

    def inputs(self, frame: Frame) -> list[Floats]:
        return list(map(Evaluator(frame), self.input_expressions))

    def value(self, values: Values, inputs: Floats) -> Any:
        return Evaluator(_NO_COLUMNS, {**values, **dict(zip(self.input_names, inputs))})(self.expression)

    def evaluate(self, values: Values, inputs: Floats) -> WithGradient:
        free = (name for name in self.names if name not in self.fixed)
        return self.value(values, inputs), complex_step(lambda moved: self.value(moved, inputs), values, free)

    def parts(self, values: Values, inputs: Floats) -> dict[str, Floats]:
        zeros = {**values, **dict.fromkeys(self.linear, 0.0)}
        return {name: self.value(zeros | {name: 1.0}, inputs) for name in self.linear}

    def starts(self, rows: Pooled) -> dict[str, Floats]:
        return {name: np.full((len(rows.y), 1), value) for name, value in self.start.items()}
