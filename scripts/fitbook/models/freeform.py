"""A curve given as an expression."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from fitbook.config.model import ModelSpec
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.nodes import Node, substitute
from fitbook.load.frame import Frame
from fitbook.models.sample import Sample
from fitbook.models.shape import Shape, Values, WithGradient


def complex_step(function: Callable[[Values], Any], values: Values, names: Iterable[str]) -> dict[str, Any]:
    """Derivatives to the last digit, as no difference is taken: f'(x) = Im f(x + ih) / h."""
    gradients = {}
    for name in names:
        step = 1e-30 * np.where(values[name] == 0, 1, np.abs(values[name]))
        gradient = np.imag(function({**values, name: values[name] + 1j * step})) / step
        gradients[name] = np.where(np.isfinite(gradient), gradient, 0)
    return gradients


class Freeform(Shape):
    from_user = True

    def __init__(self, spec: ModelSpec, frame: Frame) -> None:
        self.names = spec.named_parameters
        self.fixed = spec.fixed
        self.start = spec.start
        self.form = self.shown = spec.right
        self.expression = learnt(spec.right, frame, self.names)

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(self.shown, numbers)

    def inputs(self, frame: Frame) -> Any:
        return frame

    def value(self, values: Values, inputs: Any) -> Any:
        return Evaluator(inputs, values)(self.expression)

    def evaluate(self, values: Values, inputs: Any) -> WithGradient:
        free = (name for name in self.names if name not in self.fixed)
        gradients = complex_step(lambda moved: self.value(moved, inputs), values, free)
        return self.value(values, inputs) + np.zeros(len(inputs)), gradients

    def starts(self, sample: Sample) -> list[dict[str, float]]:
        return [dict(self.start)]
