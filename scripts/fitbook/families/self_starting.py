"""Kinetic and growth curves that find their own start."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.nodes import Chain, Node, Number, grouped, substitute, unwrap
from fitbook.expressions.parser import parse
from fitbook.load.frame import Frame
from fitbook.models.freeform import Freeform
from fitbook.models.kinds import check_named_curve, curve_family
from fitbook.models.sample import Sample, fittable_values, refuse
from fitbook.numerics.pooling import Pooled

_STARTS = 2


@dataclass(frozen=True)
class _Recipe:
    name: str
    description: str
    text: str
    parameters: Mapping[str, str]  # with their names in a report
    linear: tuple[str, ...]  # solved for at each cell of the grid
    grid: Callable[[Floats], dict[str, Floats]]
    needs_positive: bool = False
    shifts_origin: bool = False  # for years or timestamps, where the value at x = 0 would overflow


class SelfStarting(Freeform):
    from_user = False

    def __init__(self, recipe: _Recipe, spec: ModelSpec) -> None:
        self.recipe = recipe
        self.names = tuple(recipe.parameters)
        self.fixed = spec.fixed
        self.linear = recipe.linear
        self.heights = recipe.linear if "b" not in self.names else ()  # a power's coefficient has no simple unit
        self.places = ("K", "xmid", "scal")
        self.form = (recipe.name, spec.right)
        self.shown = unwrap(spec.right)
        self.expression = parse(recipe.text)
        self.input_names = ("x",)
        self.input_expressions = (self.shown,)

    def learn(self, frame: Frame) -> Self:
        x = fittable_values(self.shown, frame)
        if self.recipe.needs_positive:
            refuse(frame, x < 0, self.shown, f"family {self.recipe.name} needs a predictor that is not negative")
        own = super().learn(frame)
        if self.recipe.shifts_origin and np.abs(x).min() > 3 * np.ptp(x):
            origin = Number(float(x.min()), f"{x.min():.15g}")
            own = copy(own)
            own.shown = Chain(("-",), (own.shown, origin))
            own.input_expressions = (Chain(("-",), (*own.input_expressions, origin)),)
        return own

    def check(self, sample: Sample, inputs: Floats) -> None:
        if inputs[0].min() == inputs[0].max():
            raise FitError("The predictor has the same value in every row.")

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(self.expression, {**numbers, "x": grouped(self.shown)})

    def eased(self, names: Sequence[str], params: Floats, rows: Pooled) -> Floats:
        params = params.copy()
        for name, axis in self.recipe.grid(rows.inputs[0]).items():
            own = [each == name for each in names]
            highest = axis.max(axis=1, keepdims=True)
            # A parameter whose grid is all positive may still be a little negative.
            lowest = np.minimum(axis.min(axis=1, keepdims=True), -np.abs(highest))
            params[:, own] = np.clip(params[:, own], lowest, highest)
        return params

    def starts(self, rows: Pooled) -> dict[str, Floats]:
        return self.search(rows, self.recipe.grid(rows.inputs[0])).best(_STARTS)


# Each grid is for a stack of samples, whose x are in rising order.


def _either_sign(low: float, high: float, steps: int) -> Floats:
    return np.outer([-1, 1], np.geomspace(low, high, steps)).ravel()


def _width(x: Floats) -> Floats:
    return x[:, -1:] - x[:, :1]


def _saturation(x: Floats) -> dict[str, Floats]:
    lowest = np.where(x > 0, x, np.inf).min(axis=1, keepdims=True) / 30
    return {"K": lowest * (x[:, -1:] * 30 / lowest) ** np.linspace(0, 1, 60)}


def _rate(x: Floats) -> dict[str, Floats]:
    return {"k": _either_sign(0.02, 200, 100) / _width(x)}


def _transition(x: Floats) -> dict[str, Floats]:
    return {"xmid": x[:, :1] + _width(x) * np.linspace(-0.5, 1.5, 33), "scal": _width(x) * _either_sign(0.005, 2, 14)}


def _exponent(x: Floats) -> dict[str, Floats]:
    return {"b": np.tile(_either_sign(0.02, 12, 80), (len(x), 1))}


_RECIPES = (
    _Recipe(
        "michaelis_menten",
        "a Michaelis-Menten curve",
        "Vm * x / (K + x)",
        {"Vm": "Maximum rate", "K": "Michaelis constant"},
        ("Vm",),
        _saturation,
        needs_positive=True,
    ),
    _Recipe(
        "exponential",
        "an exponential curve with a plateau",
        "c + a * exp(k * x)",
        {"c": "Plateau", "a": "Span", "k": "Rate constant"},
        ("c", "a"),
        _rate,
        shifts_origin=True,
    ),
    _Recipe(
        "logistic",
        "a logistic curve",
        "Asym / (1 + exp((xmid - x) / scal))",
        {"Asym": "Asymptote", "xmid": "Midpoint", "scal": "Scale"},
        ("Asym",),
        _transition,
    ),
    _Recipe(
        "gompertz",
        "a Gompertz curve",
        "Asym * exp(-exp((xmid - x) / scal))",
        {"Asym": "Asymptote", "xmid": "Inflection point", "scal": "Scale"},
        ("Asym",),
        _transition,
    ),
    _Recipe("power", "a power curve", "a * x^b", {"a": "Coefficient", "b": "Exponent"}, ("a",), _exponent, True),
)
FAMILIES = [
    curve_family(
        recipe.name,
        recipe.description,
        partial(SelfStarting, recipe),
        partial(check_named_curve, tuple(recipe.parameters)),
        recipe.parameters,
    )
    for recipe in _RECIPES
]
