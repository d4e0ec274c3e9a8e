"""Log-logistic and Weibull curves, as in drc: c + (d - c) g(z), where z = b (log x - log e) and g falls from 1 to 0."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from fitbook.arrays import Floats, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.load.frame import Frame
from fitbook.models.family import Family
from fitbook.models.kinds import dose_family
from fitbook.models.sample import Sample
from fitbook.models.shape import DoseShape, Values, WithGradient, dose_grid
from fitbook.numerics.grid import solve_cells, thinned

_STEEPNESS = np.array([1.5, 3, 6, 12, 24, 60])  # logits across the range of the doses
_STEEP = 15
_TEXTS = {"LL": "(d - c) / (1 + (x/e)^b)", "W1": "(d - c) * exp(-(x/e)^b)", "W2": "(d - c) * (1 - exp(-(x/e)^b))"}
_KINDS = {"LL": "log-logistic", "W1": "type 1 Weibull", "W2": "type 2 Weibull"}
_PARAMETERS = {2: "be", 3: "bde", 4: "bcde", 5: "bcdef"}


class Sigmoid(DoseShape):
    logged = ("e", "f")
    slope = "b"

    def __init__(self, kind: str, size: int, spec: ModelSpec, frame: Frame) -> None:
        super().__init__(spec, frame, tuple(_PARAMETERS[size]))
        self.kind = kind
        self.form = (kind, spec.right)
        # W2 rises with z, which is W1 with the plateaus swapped.
        self.low, self.high = ("d", "c") if kind == "W2" else ("c", "d")
        text = "c + " + _TEXTS[kind] + ("^f" if "f" in self.names else "")
        self.template = text if "c" in self.names else text[4:].replace("(d - c)", "d")
        if "d" not in self.names:
            self.template = self.template.replace("d * ", "").replace("d /", "1 /")
        self.has_hill_slope = kind == "LL"

    @property
    def held(self) -> Mapping[str, float]:
        return self.fixed if "f" in self.names else {"f": 0.0, **self.fixed}

    def falls(self, values: Values) -> bool:
        return bool(values["b"] * (values[self.high] - values[self.low]) > 0)

    def step_plateaus(self, values: Values) -> tuple[str, str]:
        return (self.high, self.low) if values["b"] > 0 else (self.low, self.high)

    def _fall(self, z: Floats, values: Values) -> tuple[Floats, Floats, Floats, Any]:
        """g, 1 - g, minus g's derivative by z, and its derivative by log f.

        1 - g keeps its own digits: on one limb it is tiny, and its plateau huge.
        """
        if self.kind != "LL":
            grown = np.exp(np.minimum(z, 700))
            share = np.exp(-grown)
            return share, -np.expm1(-grown), grown * share, 0
        rising = scipy.special.expit(z)
        if "f" not in values:
            share = scipy.special.expit(-z)
            return share, rising, share * rising, 0
        f = np.exp(values["f"])
        exponent = -f * np.logaddexp(0, z)
        share = np.exp(exponent)
        return share, -np.expm1(exponent), f * share * rising, share * exponent

    def evaluate(self, values: Values, inputs: Floats) -> WithGradient:
        distance = inputs - values["e"]
        span = values[self.high] - values[self.low]
        share, rest, slope, by_f = self._fall(values["b"] * distance, values)
        slope = span * slope
        gradients = {"b": -slope * distance, "e": slope * values["b"], self.high: share, self.low: rest}
        if "f" in values:
            gradients["f"] = span * by_f
        return values[self.low] * rest + values[self.high] * share, gradients

    def _log_dose(self, values: Values, share: Any) -> tuple[Floats, dict[str, Any]]:
        """Where g equals `share`, and the derivatives of that by the parameters and by the share."""
        minus_log = -np.log(share)
        if self.kind == "LL":
            power = minus_log * np.exp(-values.get("f", 0.0))
            z = power + np.log(-np.expm1(-power))
            by_log = power / -np.expm1(-power)
        else:
            z = np.log(minus_log)
            by_log = 1.0
        b = values["b"]
        gradients = {"e": 1.0, "b": -z / b**2, "f": -by_log / b, "share": -by_log / (b * share * minus_log)}
        return values["e"] + z / b, gradients

    def effective_doses(self, estimates: Values, sizes: Floats, absolute: Mask) -> Callable[[Values], WithGradient]:
        relative = np.where(estimates["b"] > 0, 1 - sizes / 100, sizes / 100)
        if not absolute.any():
            return lambda values: self._log_dose(values, relative)

        def log_doses(values: Values) -> WithGradient:
            span = values[self.high] - values[self.low]
            shares = np.where(absolute, (sizes - values[self.low]) / span, relative)
            log_dose, gradients = self._log_dose(values, shares)
            by_level = gradients["share"] * absolute / span
            return log_dose, gradients | {self.high: -by_level * shares, self.low: by_level * (shares - 1)}

        return log_doses

    def starts(self, sample: Sample) -> list[dict[str, float]]:
        logs = self.distinct_log_doses(sample.frame)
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
        steep = np.abs(grid["b"]) * (logs[-1] - logs[0]) > _STEEP
        cells = dict.fromkeys(int(np.argmin(np.where(part, rss, np.inf))) for part in (~steep, steep) if part.any())
        return [{name: values[cell] for name, values in grid.items()} for cell in cells if rss[cell] <= 3 * rss.min()]

    def _grid(self, logs: Floats) -> dict[str, Floats]:
        axes = {"b": np.concatenate([-_STEEPNESS, _STEEPNESS]) / (logs[-1] - logs[0]), "e": dose_grid(logs)}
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


def _family(kind: str, size: int) -> Family:
    name = f"{kind}.{size}"
    symmetric = kind == "LL" and size < 5
    labels = {"c": "Bottom", "d": "Top", "f": "Asymmetry"}
    labels |= {"b": "drc's slope", "e": "Midpoint" if symmetric else "Location", "hill_slope": "Hill slope"}
    description = f"a {size}-parameter {_KINDS[kind]} curve"
    base = dose_family(name, description, partial(Sigmoid, kind, size), _PARAMETERS[size], "ef", labels)
    words = replace(
        base.words,
        other_shape=f"Compare other shapes, such as family: {'W1.4' if name == 'LL.5' else 'LL.5'} or W2.4.",
        estimates_note=f"As in R's drc, a positive b means a {'rising' if kind == 'W2' else 'falling'} curve.",
    )
    return replace(base, words=words, options=base.options | {"ed_absolute"})


FAMILIES = [_family(kind, size) for kind in _KINDS for size in _PARAMETERS if size < 5 or kind == "LL"]
