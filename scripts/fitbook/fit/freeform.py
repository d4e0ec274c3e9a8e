"""Curves given as an expression: the user's own, and the self-starting ones."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Chain, Node, Number, grouped, substitute, unwrap
from fitbook.expressions.parser import parse
from fitbook.fit.sample import Sample, finite_values, refuse
from fitbook.load.frame import Frame
from fitbook.numerics.grid import solve_cells, thinned


class Freeform:
    logged: tuple[str, ...] = ()
    rough_start = True

    def __init__(self, spec: ModelSpec) -> None:
        self.names, self.fixed, self.start = spec.parameters, spec.fixed, spec.start
        self.expression: Node = spec.right

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(self.expression, numbers)

    def inputs(self, frame: Frame) -> Any:
        return frame

    def _value(self, values: Mapping[str, Any], inputs: Any) -> Any:
        return Evaluator(inputs, values)(self.expression)

    def evaluate(self, values: Mapping[str, Any], inputs: Any) -> tuple[Floats, dict[str, Any]]:
        gradients = {}
        for name in self.names:
            if name not in self.fixed:
                # A complex step gives the derivative to the last digit, as no difference is taken.
                step = 1e-30 * np.where(values[name] == 0, 1, np.abs(values[name]))
                gradient = np.imag(self._value({**values, name: values[name] + 1j * step}, inputs)) / step
                gradients[name] = np.where(np.isfinite(gradient), gradient, 0)
        return self._value(values, inputs) + np.zeros(len(inputs)), gradients

    def starts(self, sample: Sample) -> list[dict[str, float]]:
        return [dict(self.start)]


class _Recipe(NamedTuple):
    text: str
    linear: tuple[str, ...]
    grid: Callable[[Floats], dict[str, Floats]]


def _either_sign(low: float, high: float, steps: int) -> Floats:
    return np.outer([-1, 1], np.geomspace(low, high, steps)).ravel()


def _transition(x: Floats) -> dict[str, Floats]:
    return {
        "xmid": x.min() + np.ptp(x) * np.linspace(-0.5, 1.5, 33),
        "scal": np.ptp(x) * _either_sign(0.005, 2, 14),
    }


_RECIPES = {
    "michaelis_menten": _Recipe(
        "Vm * x / (K + x)", ("Vm",), lambda x: {"K": np.geomspace(x[x > 0].min() / 30, x.max() * 30, 60)}
    ),
    "exponential": _Recipe("c + a * exp(k * x)", ("c", "a"), lambda x: {"k": _either_sign(0.02, 200, 100) / np.ptp(x)}),
    "logistic": _Recipe("Asym / (1 + exp((xmid - x) / scal))", ("Asym",), _transition),
    "gompertz": _Recipe("Asym * exp(-exp((xmid - x) / scal))", ("Asym",), _transition),
    "power": _Recipe("a * x^b", ("a",), lambda x: {"b": _either_sign(0.02, 12, 80)}),
}


class SelfStarting(Freeform):
    rough_start = False

    def __init__(self, spec: ModelSpec, frame: Frame) -> None:
        super().__init__(spec)
        self.family, self.predictor, self.origin = spec.family, unwrap(spec.right), 0.0
        self.template = _RECIPES[spec.family].text
        x = finite_values(self.predictor, frame)
        if self.family in ("michaelis_menten", "power"):
            refuse(frame, x < 0, self.predictor, f"family {self.family} needs a predictor that is not negative")
        # Years or timestamps: the value at x = 0 would overflow, so time starts at the first observation.
        if self.family == "exponential" and np.abs(x).min() > 3 * np.ptp(x):
            self.origin = float(x.min())

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        shifted = Chain(("-",), (self.predictor, Number(self.origin, f"{self.origin:.15g}")))
        return substitute(parse(self.template), {**numbers, "x": grouped(shifted if self.origin else self.predictor)})

    def inputs(self, frame: Frame) -> Floats:
        return Evaluator(frame)(self.predictor) - self.origin

    def _value(self, values: Mapping[str, Any], inputs: Any) -> Any:
        return Evaluator(Frame.of({}), {**values, "x": inputs})(parse(self.template))

    def starts(self, sample: Sample) -> list[dict[str, float]]:
        recipe = _RECIPES[self.family]
        x, y, weights = thinned(self.inputs(sample.frame), sample.y, sample.weights)
        if not np.ptp(x):
            raise FitError("The predictor has the same value in every row.")
        axes = {name: [self.fixed[name]] if name in self.fixed else axis for name, axis in recipe.grid(x).items()}
        grid = {name: values.ravel() for name, values in zip(axes, np.meshgrid(*axes.values()))}
        free = [name for name in recipe.linear if name not in self.fixed]
        cells = {**self.fixed, **{name: values[:, None] for name, values in grid.items()}}
        columns = [self._value(cells | dict.fromkeys(recipe.linear, 0.0) | {name: 1.0}, x) for name in free]
        coefficients, rss = solve_cells(columns, y - self._value(cells | dict.fromkeys(free, 0.0), x), weights)
        grid |= zip(free, coefficients)
        return [{name: values[cell] for name, values in grid.items()} for cell in np.argsort(rss, kind="stable")[:2]]
