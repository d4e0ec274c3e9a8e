"""Log-logistic and Weibull curves, as in drc: c + (d - c) g(z), where z = b (log x - log e) and g falls from 1 to 0."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.models.dose_shape import DoseShape, dose_grid, log_doses
from fitbook.models.family import Family
from fitbook.models.kinds import dose_family
from fitbook.models.sample import Sample
from fitbook.models.shape import Values, WithGradient
from fitbook.numerics.pooling import Pooled
from fitbook.numerics.quantiles import quantiles

_STEEPNESS = np.array([1.5, 3, 6, 12, 24, 60])  # logits across the range of the doses
_STEEP = 15
_ASYMMETRY = np.array([0.3, 1, 3])
_PROMISING = 3  # times the least RSS: a worse cell is no start
_LARGEST_LOG = 600  # leaves room for a product with a plateau
_TEXTS = {"LL": "(d - c) / (1 + (x/e)^b)", "W1": "(d - c) * exp(-(x/e)^b)", "W2": "(d - c) * (1 - exp(-(x/e)^b))"}
_KINDS = {"LL": "log-logistic", "W1": "type 1 Weibull", "W2": "type 2 Weibull"}
_PARAMETERS = {2: "be", 3: "bde", 4: "bcde", 5: "bcdef"}


class Sigmoid(DoseShape):
    logged = ("e", "f")
    slope = "b"

    def __init__(self, kind: str, size: int, spec: ModelSpec) -> None:
        super().__init__(spec, tuple(_PARAMETERS[size]))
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

    def step_plateaus(self, slope: float) -> tuple[str, str]:
        return (self.high, self.low) if slope > 0 else (self.low, self.high)

    def _fall(self, z: Floats, values: Values) -> tuple[Floats, Floats]:
        """g and 1 - g. The second keeps its own digits: on one limb it is tiny, and its plateau huge."""
        grown = np.exp(np.minimum(z, _LARGEST_LOG))
        if self.kind == "LL" and "f" not in values:
            share = 1 / (1 + grown)
            return share, grown * share
        exponent = -np.exp(values["f"]) * np.logaddexp(0, z) if self.kind == "LL" else -grown
        return np.exp(exponent), -np.expm1(exponent)

    def parts(self, values: Values, inputs: Floats) -> dict[str, Floats]:
        return dict(zip((self.high, self.low), self._fall(values["b"] * (inputs[0] - values["e"]), values)))

    def evaluate(self, values: Values, inputs: Floats) -> WithGradient:
        distance = inputs[0] - values["e"]
        z = values["b"] * distance
        share, rest = self._fall(z, values)
        gradients = {self.high: share, self.low: rest}
        above = (values[self.high] - values[self.low]) * share
        # The descent is minus the curve's derivative by z.
        if self.kind != "LL":
            descent = above * np.exp(np.minimum(z, _LARGEST_LOG))
        elif "f" in values:
            f = np.exp(values["f"])
            descent = above * f * scipy.special.expit(z)
            gradients["f"] = -above * f * np.logaddexp(0, z)
        else:
            descent = above * rest
        gradients |= {"b": -descent * distance, "e": descent * values["b"]}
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

    def effective_dose(self, values: Values, percent: Floats) -> WithGradient:
        return self._log_dose(values, np.where(values["b"] > 0, 1 - percent / 100, percent / 100))

    def dose_at(self, values: Values, response: Floats) -> WithGradient:
        span = values[self.high] - values[self.low]
        share = (response - values[self.low]) / span
        log_dose, gradients = self._log_dose(values, share)
        by_level = gradients["share"] / span
        return log_dose, gradients | {self.high: -by_level * share, self.low: by_level * (share - 1)}

    def check(self, sample: Sample, inputs: Floats) -> None:
        super().check(sample, inputs)
        if len(self.names) > 2:
            return
        low, high = quantiles(sample.y, (0.1, 0.9))
        if high > 1.5 or low < -0.5:
            y = sample.y
            raise FitError(
                f"{self.kind}.2 runs from 0 to 1, but the response runs from {y.min():.4g} to {y.max():.4g}. "
                f"Use {self.kind}.4, which estimates both plateaus, or rescale the response."
            )

    def starts(self, rows: Pooled) -> dict[str, Floats]:
        logs = log_doses(rows)
        width = logs[:, -1:] - logs[:, :1]
        axes = {"e": dose_grid(logs), "b": np.concatenate([-_STEEPNESS, _STEEPNESS]) / width}
        if "f" in self.names:
            axes["f"] = np.tile(np.log(_ASYMMETRY), (len(logs), 1))
        grid = self.search(rows, axes)
        rss = grid.rss
        if grid.values.keys() >= {"c", "d"}:
            # With c above d, W1 would be W2 and LL.5 its mirror image.
            ordered = grid.values["c"] <= grid.values["d"]
            rss = np.where(ordered | ~ordered.any(axis=1, keepdims=True), rss, np.inf)
        # The best gentle and the best steep cell: they can lie in different valleys.
        steep = np.abs(grid.values["b"]) * width > _STEEP
        of_each = np.where(np.stack([~steep, steep], axis=1), rss[:, None], np.inf)
        promising = of_each.min(axis=2) <= _PROMISING * rss.min(axis=1, keepdims=True)
        return {name: np.where(promising, values, np.nan) for name, values in grid.at(of_each.argmin(axis=2)).items()}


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
