"""The form of a curve, and what a dose-response curve adds to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.nodes import Node, grouped, substitute, unwrap
from fitbook.expressions.parser import parse
from fitbook.load.frame import Frame
from fitbook.models.sample import Sample, finite_values, refuse

Values = Mapping[str, Any]  # each parameter, as a number or an array that broadcasts against the rows
WithGradient = tuple[Floats, Mapping[str, Any]]  # a value, and its derivative by each free parameter

OPEN_ENDED = np.log(100)  # a limit further than this from a dose is reported as 0 or infinity
_LOG_OF_ZERO = -1e12  # finite, so that a zero dose gets its plateau and a gradient of 0 instead of 0 times infinity
_SLOPE_REACH = 0.6  # of the slope itself: below 1, so that a step keeps its sign
_LEAST_SLOPE_REACH = 1e-9  # a reach is a divisor
_NEAR = 1.0  # in the log dose
_LEAST_REACH = 1e-300
_STEEPEST_START = 8  # logits from one dose to the next: midway, each dose is still 2% off its plateau


class Shape(ABC):
    """The `logged` parameters are positive, and are handled as their logarithms throughout."""

    names: tuple[str, ...]
    fixed: dict[str, float]
    form: Hashable  # shapes of one form differ only in what they fix
    logged: tuple[str, ...] = ()
    linear: tuple[str, ...] = ()  # the curve is a weighted sum of these
    heights: tuple[str, ...] = ()  # these have the response's unit
    places: tuple[str, ...] = ()  # and these the predictor's
    slope: str | None = None  # a parameter that can run to infinity, where the curve steepens into a step
    from_user = False  # the start may be far off, and the formula may have parameters that no data determine

    @abstractmethod
    def inputs(self, frame: Frame) -> Any: ...

    @abstractmethod
    def evaluate(self, values: Values, inputs: Any) -> WithGradient: ...

    @abstractmethod
    def starts(self, sample: Sample) -> list[dict[str, float]]: ...

    @abstractmethod
    def equation(self, numbers: Mapping[str, Node]) -> Node: ...

    @property
    def held(self) -> Mapping[str, float]:
        """What it fixes of its form's parameters."""
        return self.fixed

    def unit_of(self, name: str, spec: ModelSpec) -> Node | None:
        """The expression whose unit a parameter has."""
        return spec.response if name in self.heights else spec.right if name in self.places else None

    # The rest guides the search for profile limits. `names` has the shape's parameter behind each of the fit's.

    def reach(self, names: Sequence[str], y: Floats, errors: Floats) -> Callable[[Floats], Floats]:
        """How far each parameter may move in one step: by its own size, or by two standard errors."""
        least = 2 * np.nan_to_num(errors)
        return lambda params: np.maximum(np.abs(params), least) + _LEAST_REACH

    def eased(self, names: Sequence[str], params: Floats, frame: Frame) -> Floats:
        """Where the search starts: the estimates, with any that have run off brought back near the data."""
        return params

    def open_ends(self, names: Sequence[str], params: Floats, y: Floats) -> Floats:
        """How far from its estimate each limit is followed before it counts as open."""
        return np.full(len(names), np.inf)


class Landmark(NamedTuple):
    """A dose at which the curve turns. It is reported beside the ED values."""

    name: str
    log_dose: Callable[[Values], WithGradient]


class DoseShape(Shape):
    """A curve in drc's parameters: the slope b, the plateaus c and d, and the location e."""

    template: str  # the equation, in x
    linear: tuple[str, ...] = ("c", "d")
    heights = ("c", "d")
    places = ("e",)
    landmarks: tuple[Landmark, ...] = ()
    has_hill_slope = False  # whether -b is one

    def __init__(self, spec: ModelSpec, frame: Frame, names: tuple[str, ...]) -> None:
        self.names = names
        self.shown_dose = unwrap(spec.right)
        doses = finite_values(self.shown_dose, frame)
        advice = "a dose cannot be negative. If these are logarithms, write the predictor as I(10^x)"
        refuse(frame, doses < 0, self.shown_dose, advice)
        self.dose = learnt(self.shown_dose, frame)
        implied = {name: value for name, value in (("c", 0.0), ("d", 1.0)) if name not in names}
        given = {name: np.log(value) if name in self.logged else value for name, value in spec.fixed.items()}
        self.fixed = implied | given

    @abstractmethod
    def falls(self, values: Values) -> bool:
        """Whether the curve ends below its value at zero dose."""

    @abstractmethod
    def effective_doses(self, estimates: Values, sizes: Floats, absolute: Mask) -> Callable[[Values], WithGradient]:
        """The log doses as a function of the parameters, near `estimates`.

        A size is a percentage of the way between the plateaus or, if `absolute`, a response.
        """

    def step_plateaus(self, values: Values) -> tuple[str, str] | None:
        """The plateaus before and after the sheer step into which the curve can steepen, if it can."""
        return None

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(parse(self.template), {**numbers, "x": grouped(self.shown_dose)})

    def doses(self, frame: Frame) -> Floats:
        return Evaluator(frame)(self.dose)

    def inputs(self, frame: Frame) -> Floats:
        return np.maximum(np.log(self.doses(frame)), _LOG_OF_ZERO)

    def distinct_log_doses(self, frame: Frame) -> Floats:
        doses = self.doses(frame)
        logs = np.log(np.unique(doses[doses > 0]))
        if len(logs) < 2:
            raise FitError("A dose-response curve needs at least two doses above zero.")
        return logs

    def reach(self, names: Sequence[str], y: Floats, errors: Floats) -> Callable[[Floats], Floats]:
        """A plateau may move by the data's range plus its distance from their mean, the slope by a share of itself,
        and a logarithm by 1."""
        is_plateau = np.array([name in "cd" for name in names])
        is_slope = np.array([name == self.slope for name in names])
        is_logged = np.array([name in self.logged for name in names])
        others = 2 * np.nan_to_num(errors) + _LEAST_REACH
        base = np.where(is_plateau, np.ptp(y), np.where(is_slope, _LEAST_SLOPE_REACH, np.where(is_logged, 1, others)))
        origin = np.where(is_plateau, y.mean(), 0)
        share = np.where(is_slope, _SLOPE_REACH, ~is_logged)
        return lambda params: base + np.abs(params - origin) * share

    def eased(self, names: Sequence[str], params: Floats, frame: Frame) -> Floats:
        """A step between two doses is eased into a slope too: on a step the gradient is zero."""
        logs = self.distinct_log_doses(frame)
        steepest = _STEEPEST_START / np.diff(logs)[-3:].min()
        params = np.where([name == self.slope for name in names], np.clip(params, -steepest, steepest), params)
        return np.where([name == "e" for name in names], np.clip(params, logs[0] - _NEAR, logs[-1] + _NEAR), params)

    def open_ends(self, names: Sequence[str], params: Floats, y: Floats) -> Floats:
        bounded = 4 * (np.abs(params) + np.ptp(y) * np.array([name in "cd" for name in names]))
        own = np.where([name in "bcd" for name in names], bounded, np.inf)
        return np.where([name in self.logged for name in names], OPEN_ENDED, own)


def dose_grid(logs: Floats) -> Floats:
    """Log locations to try: at and between the doses, and a little beyond each end."""
    width = logs[-1] - logs[0]
    inner = np.interp(np.linspace(0, len(logs) - 1, min(2 * len(logs) - 1, 25)), np.arange(len(logs)), logs)
    return np.concatenate([[logs[0] - width / 4], inner, [logs[-1] + width / 4]])
