"""Dose-response shapes in drc's parameters: c + (d - c) g(z), where z = b (log x - log e) and g falls from 1 to 0."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Node, grouped, substitute, unwrap
from fitbook.expressions.parser import parse
from fitbook.fit.sample import Sample, finite_values, refuse
from fitbook.load.frame import Frame
from fitbook.numerics.grid import solve_cells, thinned

# Finite, so that a zero dose gets its plateau and a gradient of exactly 0 instead of 0 times infinity.
_LOG_OF_ZERO = -1e12
_STEEPNESS = np.array([1.5, 3, 6, 12, 24, 60])
_TEXTS = {"LL": "(d - c) / (1 + (x/e)^b)", "W1": "(d - c) * exp(-(x/e)^b)", "W2": "(d - c) * (1 - exp(-(x/e)^b))"}


class Sigmoid:
    logged: tuple[str, ...] = ("e", "f")
    rough_start = False

    def __init__(self, spec: ModelSpec) -> None:
        self.kind, self.names, self.dose = spec.family[:2], spec.parameters, unwrap(spec.right)
        implied = {name: value for name, value in (("c", 0.0), ("d", 1.0)) if name not in self.names}
        self.fixed: dict[str, float] = implied | {
            name: np.log(value) if name in self.logged else value for name, value in spec.fixed.items()
        }
        if self.kind == "W2":
            # W2 rises with z, which is W1 with the plateaus swapped.
            self.low, self.high = "d", "c"
        else:
            self.low, self.high = "c", "d"
        text = "c + " + _TEXTS[self.kind] + ("^f" if "f" in self.names else "")
        self.template = text if "c" in self.names else text[4:].replace("(d - c)", "d")

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(parse(self.template), {**numbers, "x": grouped(self.dose)})

    def doses(self, frame: Frame) -> Floats:
        return Evaluator(frame)(self.dose)

    def inputs(self, frame: Frame) -> Floats:
        return np.maximum(np.log(self.doses(frame)), _LOG_OF_ZERO)

    def _fall(self, z: Floats, values: Mapping[str, Any]) -> tuple[Floats, Floats, Any]:
        """g, minus its derivative by z, and its derivative by log f."""
        if self.kind != "LL":
            grown = np.exp(np.minimum(z, 700))
            share = np.exp(-grown)
            return share, grown * share, 0
        if "f" not in values:
            share = special.expit(-z)
            return share, share * (1 - share), 0
        f = np.exp(values["f"])
        exponent = -f * np.logaddexp(0, z)
        share = np.exp(exponent)
        return share, f * share * special.expit(z), share * exponent

    def evaluate(self, values: Mapping[str, Any], inputs: Floats) -> tuple[Floats, dict[str, Any]]:
        distance, span = inputs - values["e"], values[self.high] - values[self.low]
        share, slope, by_f = self._fall(values["b"] * distance, values)
        slope = span * slope
        gradients = {"b": -slope * distance, "e": slope * values["b"], self.high: share, self.low: 1 - share}
        if "f" in values:
            gradients["f"] = span * by_f
        return values[self.low] + span * share, gradients

    def log_dose(self, values: Mapping[str, Any], share: Any) -> tuple[Floats, dict[str, Any]]:
        """Where g equals `share`, and the derivatives of that by the parameters and by the share."""
        minus_log = -np.log(share)
        if self.kind == "LL":
            power = minus_log * np.exp(-values.get("f", 0.0))
            z, by_log = power + np.log(-np.expm1(-power)), power / -np.expm1(-power)
        else:
            z, by_log = np.log(minus_log), 1.0
        b = values["b"]
        return values["e"] + z / b, {
            "e": 1.0,
            "b": -z / b**2,
            "f": -by_log / b,
            "share": -by_log / (b * share * minus_log),
        }

    def starts(self, sample: Sample) -> list[dict[str, float]]:
        doses = finite_values(self.dose, sample.frame)
        advice = "a dose cannot be negative. If these are logarithms, write the predictor as I(10^x)"
        refuse(sample.frame, doses < 0, self.dose, advice)
        logs = np.log(np.unique(doses[doses > 0]))
        if len(logs) < 2:
            raise FitError("A dose-response curve needs at least two doses above zero.")
        self._check_range(sample.y)
        x, y, weights = thinned(self.inputs(sample.frame), sample.y, sample.weights)
        grid = self._grid(logs)
        share = self._fall(grid["b"][:, None] * (x - grid["e"][:, None]), {k: v[:, None] for k, v in grid.items()})[0]
        columns = {self.low: 1 - share, self.high: share}
        free = [name for name in "cd" if name not in self.fixed]
        target = y - sum(self.fixed[name] * columns[name] for name in "cd" if name not in free)
        plateaus, rss = solve_cells([columns[name] for name in free], target, weights)
        grid |= zip(free, plateaus)
        # With c above d, W1 would be W2 and LL.5 its mirror image.
        if len(free) == 2 and (ordered := grid["c"] <= grid["d"]).any():
            rss = np.where(ordered, rss, np.inf)
        # The best gentle and the best steep cell: they can lie in different valleys.
        steep = np.abs(grid["b"]) * (logs[-1] - logs[0]) > 15
        cells = dict.fromkeys(int(np.argmin(np.where(part, rss, np.inf))) for part in (~steep, steep) if part.any())
        return [{name: values[cell] for name, values in grid.items()} for cell in cells if rss[cell] <= 3 * rss.min()]

    def _grid(self, logs: Floats) -> dict[str, Floats]:
        width = logs[-1] - logs[0]
        inner = np.interp(np.linspace(0, len(logs) - 1, min(2 * len(logs) - 1, 25)), np.arange(len(logs)), logs)
        axes = {"b": np.concatenate([-_STEEPNESS, _STEEPNESS]) / width}
        axes["e"] = np.concatenate([[logs[0] - width / 4], inner, [logs[-1] + width / 4]])
        if "f" in self.names:
            axes["f"] = np.log([0.3, 1, 3])
        cells = np.meshgrid(*([self.fixed[name]] if name in self.fixed else axis for name, axis in axes.items()))
        return {name: values.ravel() for name, values in zip(axes, cells)}

    def _check_range(self, y: Floats) -> None:
        if len(self.names) == 2 and (np.quantile(y, 0.9) > 1.5 or np.quantile(y, 0.1) < -0.5):
            raise FitError(
                f"{self.kind}.2 runs from 0 to 1, but the response runs from {y.min():.4g} to {y.max():.4g}. "
                f"Use {self.kind}.4, which estimates both plateaus, or rescale the response."
            )
