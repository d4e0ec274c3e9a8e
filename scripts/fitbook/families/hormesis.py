"""Brain and Cousens' curves, as in drc: c + (d - c + f x) / (1 + (x/e)^b). With f above zero, low doses stimulate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from fitbook.arrays import Floats, Mask
from fitbook.config.model import ModelSpec
from fitbook.models.dose_shape import DoseShape, Landmark, dose_grid, log_doses
from fitbook.models.family import Family
from fitbook.models.kinds import dose_family
from fitbook.models.shape import Values, WithGradient
from fitbook.numerics.pooling import Pooled

_SLOPES = np.array([0.7, 1.1, 1.3, 1.6, 2, 3, 5, 9])
_STARTS = 3
_MOST_STEPS = 60
_SETTLED = 1e-12  # in the log dose
_NAMES = {"b": "Slope", "c": "Plateau at high doses", "d": "Response at zero dose", "e": "Location", "f": "Hormesis"}


def _newton(function: Callable[[Floats], tuple[Floats, Floats]], log_dose: Floats) -> Floats:
    """The first root of a rising function that bends one way only; NaN if it turns before it gets there."""
    going: Mask = np.array(True)
    for _ in range(_MOST_STEPS):
        value, slope = function(log_dose)
        step = np.where(slope > 0, value / slope, np.nan)
        log_dose = np.where(going, log_dose - step, log_dose)
        going = going & (np.abs(step) > _SETTLED * (1 + np.abs(log_dose)))
        if not going.any():
            break
    return log_dose


def _by_stimulus(values: Values, gradient: Any) -> dict[str, Any]:
    """The derivatives by c, d and f of something that depends on them through k = f / (d - c)."""
    span = values["d"] - values["c"]
    by_f = gradient / span
    return {"f": by_f, "d": -by_f * values["f"] / span, "c": by_f * values["f"] / span}


def _effective_dose(left: Floats, values: Values) -> WithGradient:
    """Where the share `left` of d - c remains: the root of left (1 + P) - 1 - k x, with P = (x/e)^b."""
    b = np.exp(values["b"])
    k = values["f"] / (values["d"] - values["c"])

    def balance(log_dose: Floats) -> tuple[Floats, Floats]:
        # The logarithm of the equation's positive terms, less that of its negative ones.
        power = np.log(left) + b * (log_dose - values["e"])
        gain = np.logaddexp(power, np.log(np.maximum(-k, 0)) + log_dose)
        loss = np.logaddexp(np.log1p(-left), np.log(np.maximum(k, 0)) + log_dose)
        return gain - loss, (b - 1) * np.exp(power - gain) + (1 - left) * np.exp(-loss)

    log_dose = _newton(balance, values["e"] + np.log((1 - left) / left) / b)
    z = b * (log_dose - values["e"])
    power = left * np.exp(z)
    slope = b * power - k * np.exp(log_dose)
    return log_dose, {"e": b * power / slope, "b": -power * z / slope} | _by_stimulus(values, np.exp(log_dose) / slope)


def _peak_dose(values: Values) -> WithGradient:
    """Where the curve is level: (b - 1) P + b P / (k x) = 1. There is such a dose if b > 1 and k > 0."""
    b = np.exp(values["b"])
    k = values["f"] / (values["d"] - values["c"])

    def terms(log_dose: Floats) -> tuple[Floats, Floats]:
        z = b * (log_dose - values["e"])
        return np.log(b - 1) + z, np.log(b / k) + z - log_dose

    def balance(log_dose: Floats) -> tuple[Floats, Floats]:
        first, second = terms(log_dose)
        total = np.logaddexp(first, second)
        return total, b - np.exp(second - total)

    log_dose = _newton(balance, np.atleast_1d(values["e"] - np.log(b - 1) / b))
    first, second = np.exp(terms(log_dose))
    slope = b - second
    by_b = b * (log_dose - values["e"]) + first * b / (b - 1) + second
    return log_dose, {"e": b / slope, "b": -by_b / slope} | _by_stimulus(values, second / (k * slope))


class BrainCousens(DoseShape):
    logged = ("b", "e")
    linear = ("c", "d", "f")
    landmarks = (Landmark("peak_dose", _peak_dose),)

    def __init__(self, names: str, spec: ModelSpec) -> None:
        super().__init__(spec, tuple(names))
        self.form = ("BC", spec.right)
        self.template = "c + (d - c + f * x) / (1 + (x/e)^b)" if "c" in names else "(d + f * x) / (1 + (x/e)^b)"

    def falls(self, values: Values) -> bool:
        return bool(values["d"] > values["c"])

    def evaluate(self, values: Values, inputs: Floats) -> WithGradient:
        b = np.exp(values["b"])
        z = b * (inputs[0] - values["e"])
        share = scipy.special.expit(-z)
        dose = np.exp(inputs[0])
        above = (values["d"] - values["c"] + values["f"] * dose) * share
        slope = above * (1 - share)
        return values["c"] + above, {"b": -slope * z, "c": 1 - share, "d": share, "e": slope * b, "f": dose * share}

    def parts(self, values: Values, inputs: Floats) -> Values:
        return self.evaluate({**values, **dict.fromkeys(self.linear, 0.0)}, inputs)[1]

    def effective_dose(self, values: Values, percent: Floats) -> WithGradient:
        return _effective_dose(1 - percent / 100, values)

    def starts(self, rows: Pooled) -> dict[str, Floats]:
        axes = {"e": dose_grid(log_doses(rows)), "b": np.tile(np.log(_SLOPES), (len(rows.y), 1))}
        return self.search(rows, axes).best(_STARTS)


def _family(names: str) -> Family:
    description = f"a {len(names)}-parameter Brain-Cousens hormesis curve"
    labels = _NAMES | {"peak_dose": "Dose at the peak"}
    base = dose_family(f"BC.{len(names)}", description, partial(BrainCousens, names), names, "be", labels)
    words = replace(
        base.words,
        other_shape=f"Compare other shapes, such as family: {'LL.4' if 'c' in names else 'BC.5'}.",
        estimates_note="There is hormesis if the interval of f excludes zero. ED values lie past the peak.",
    )
    # A response near the peak belongs to two doses, and the curves of groups are not parallel in any useful sense.
    return replace(base, words=words, options=base.options - {"unknowns", "tolerance", "compare_by", "equivalence"})


FAMILIES = [_family("bdef"), _family("bcdef")]
