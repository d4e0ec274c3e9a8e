"""Kinetic and growth curves that find their own start."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.nodes import Chain, Node, Number, grouped, substitute, unwrap
from fitbook.expressions.parser import parse
from fitbook.load.frame import Frame
from fitbook.models.freeform import Freeform
from fitbook.models.kinds import check_named_curve, curve_family
from fitbook.models.sample import Sample, finite_values, refuse
from fitbook.models.shape import Values
from fitbook.numerics.grid import solve_cells, thinned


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

    def __init__(self, recipe: _Recipe, spec: ModelSpec, frame: Frame) -> None:
        self.recipe = recipe
        self.names = tuple(recipe.parameters)
        self.fixed = spec.fixed
        self.linear = recipe.linear
        self.heights = recipe.linear if "b" not in self.names else ()  # a power's coefficient has no simple unit
        self.places = ("K", "xmid", "scal")
        self.form = (recipe.name, spec.right)
        self.shown = unwrap(spec.right)
        x = finite_values(self.shown, frame)
        self.expression = learnt(self.shown, frame)
        if recipe.needs_positive:
            refuse(frame, x < 0, self.shown, f"family {recipe.name} needs a predictor that is not negative")
        self.origin = float(x.min()) if recipe.shifts_origin and np.abs(x).min() > 3 * np.ptp(x) else 0.0

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        shifted = Chain(("-",), (self.shown, Number(self.origin, f"{self.origin:.15g}")))
        return substitute(parse(self.recipe.text), {**numbers, "x": grouped(shifted if self.origin else self.shown)})

    def inputs(self, frame: Frame) -> Floats:
        return Evaluator(frame)(self.expression) - self.origin

    def value(self, values: Values, inputs: Any) -> Any:
        return Evaluator(Frame.of({}), {**values, "x": inputs})(parse(self.recipe.text))

    def eased(self, names: Sequence[str], params: Floats, frame: Frame) -> Floats:
        axes = self.recipe.grid(self.inputs(frame))
        lowest, highest = np.transpose(
            [(axes[n].min(), axes[n].max()) if n in axes else (-np.inf, np.inf) for n in names]
        )
        # A parameter whose grid is all positive may still be a little negative.
        return np.clip(params, np.minimum(lowest, -np.abs(highest)), highest)

    def starts(self, sample: Sample) -> list[dict[str, float]]:
        recipe = self.recipe
        x, y, weights = thinned(self.inputs(sample.frame), sample.y, sample.weights)
        if not np.ptp(x):
            raise FitError("The predictor has the same value in every row.")
        axes = {name: [self.fixed[name]] if name in self.fixed else axis for name, axis in recipe.grid(x).items()}
        grid = {name: values.ravel() for name, values in zip(axes, np.meshgrid(*axes.values()))}
        free = [name for name in recipe.linear if name not in self.fixed]
        cells = {**self.fixed, **{name: values[:, None] for name, values in grid.items()}}
        columns = [self.value(cells | dict.fromkeys(recipe.linear, 0.0) | {name: 1.0}, x) for name in free]
        coefficients, rss = solve_cells(columns, y - self.value(cells | dict.fromkeys(free, 0.0), x), weights)
        grid |= zip(free, coefficients)
        return [{name: values[cell] for name, values in grid.items()} for cell in np.argsort(rss, kind="stable")[:2]]


def _either_sign(low: float, high: float, steps: int) -> Floats:
    return np.outer([-1, 1], np.geomspace(low, high, steps)).ravel()


def _saturation(x: Floats) -> dict[str, Floats]:
    return {"K": np.geomspace(x[x > 0].min() / 30, x.max() * 30, 60)}


def _rate(x: Floats) -> dict[str, Floats]:
    return {"k": _either_sign(0.02, 200, 100) / np.ptp(x)}


def _transition(x: Floats) -> dict[str, Floats]:
    return {"xmid": x.min() + np.ptp(x) * np.linspace(-0.5, 1.5, 33), "scal": np.ptp(x) * _either_sign(0.005, 2, 14)}


def _exponent(x: Floats) -> dict[str, Floats]:
    return {"b": _either_sign(0.02, 12, 80)}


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
