"""What a dose-response curve adds to a shape."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.nodes import Node, grouped, substitute, unwrap
from fitbook.expressions.parser import parse
from fitbook.load.frame import Frame
from fitbook.models.sample import Sample, count_distinct, fittable_values, refuse
from fitbook.models.shape import LEAST_REACH, Shape, Values, WithGradient
from fitbook.numerics.pooling import Pooled
from fitbook.numerics.squares import Reach

OPEN_ENDED = np.log(100)  # a limit further than this from a dose is reported as 0 or infinity
_LOG_OF_ZERO = -1e12  # finite, so that a zero dose gets its plateau and a gradient of 0 instead of 0 times infinity
_SLOPE_REACH = 0.6  # of the slope itself: below 1, so that a step keeps its sign
_LEAST_SLOPE_REACH = 1e-9
_SOLVER_LOG_REACH = 2
_RUNAWAY_REACH = 0.2  # of a location's distance from the doses
_NEAR = 1.0  # in the log dose
_STEEPEST_START = 8  # logits from one dose to the next: midway, each dose is still 2% off its plateau
_TOP_GAPS = 3  # between doses: those in which a step is looked for
_MOST_LOCATIONS = 25


class Landmark(NamedTuple):
    """A dose at which the curve turns. It is reported beside the ED values."""

    name: str
    log_dose: Callable[[Values], WithGradient]


def _among(names: Sequence[str], chosen: Sequence[str | None]) -> Mask:
    return np.array([name in chosen for name in names])


def log_doses(rows: Pooled) -> Floats:
    """In rising order, with the lowest dose above zero in the place of any zero."""
    logs = rows.inputs[0]
    return np.maximum(logs, np.where(logs > _LOG_OF_ZERO, logs, np.inf).min(axis=1, keepdims=True))


def dose_grid(logs: Floats) -> Floats:
    """Log locations to try: at and between the doses, and a little beyond each end."""
    count = logs.shape[1]
    places = np.linspace(0, count - 1, min(2 * count - 1, _MOST_LOCATIONS))
    below = np.minimum(places.astype(int), count - 2)
    inner = logs[:, below] + (logs[:, below + 1] - logs[:, below]) * (places - below)
    beyond = (logs[:, -1:] - logs[:, :1]) / 4
    return np.hstack([logs[:, :1] - beyond, inner, logs[:, -1:] + beyond])


class DoseShape(Shape):
    """A curve in drc's parameters: the slope b, the plateaus c and d, and the location e. Its input is the log dose."""

    template: str  # the equation, in x
    linear: tuple[str, ...] = ("c", "d")
    heights = ("c", "d")
    places = ("e",)
    landmarks: tuple[Landmark, ...] = ()
    has_hill_slope = False  # whether -b is one

    def __init__(self, spec: ModelSpec, names: tuple[str, ...]) -> None:
        self.names = names
        self.shown_dose = unwrap(spec.right)
        self.dose = self.shown_dose
        implied = {name: value for name, value in (("c", 0.0), ("d", 1.0)) if name not in names}
        given = {name: np.log(value) if name in self.logged else value for name, value in spec.fixed.items()}
        self.fixed = implied | given

    @abstractmethod
    def falls(self, values: Values) -> bool:
        """Whether the curve ends below its value at zero dose."""

    @abstractmethod
    def effective_dose(self, values: Values, percent: Floats) -> WithGradient:
        """The log dose at which the curve has gone this far from one plateau to the other."""

    def dose_at(self, values: Values, response: Floats) -> WithGradient:
        """The log dose of a response. A family that takes `ed_absolute` has it."""
        raise NotImplementedError

    def learn(self, frame: Frame) -> Self:
        doses = fittable_values(self.shown_dose, frame)
        advice = "a dose cannot be negative. If these are logarithms, write the predictor as I(10^x)"
        refuse(frame, doses < 0, self.shown_dose, advice)
        if (dose := learnt(self.shown_dose, frame)) is self.dose:
            return self
        own = copy(self)
        own.dose = dose
        return own

    def check(self, sample: Sample, inputs: Floats) -> None:
        if count_distinct(inputs[inputs > _LOG_OF_ZERO], 2) < 2:
            raise FitError("A dose-response curve needs at least two doses above zero.")

    def equation(self, numbers: Mapping[str, Node]) -> Node:
        return substitute(parse(self.template), {**numbers, "x": grouped(self.shown_dose)})

    def doses(self, frame: Frame) -> Floats:
        return Evaluator(frame)(self.dose)

    def inputs(self, frame: Frame) -> list[Floats]:
        return [np.maximum(np.log(self.doses(frame)), _LOG_OF_ZERO)]

    def _reach(self, names: Sequence[str], rows: Pooled, of_logs: float, of_others: Floats | float) -> Reach:
        """A plateau may move by the data's range plus its distance from their mean; the slope by a share of itself."""
        is_plateau = _among(names, self.heights)
        is_slope = _among(names, [self.slope])
        is_logged = _among(names, self.logged)
        base = np.where(is_slope, _LEAST_SLOPE_REACH, np.where(is_logged, of_logs, of_others))
        base = np.where(is_plateau, rows.spread[:, None] + LEAST_REACH, base)
        return Reach(base, is_plateau * rows.centre[:, None], np.where(is_slope, _SLOPE_REACH, ~is_logged))

    def solver_reach(self, names: Sequence[str], rows: Pooled) -> Reach:
        """A location that runs off may gather speed."""
        base, origin, share = self._reach(names, rows, _SOLVER_LOG_REACH, np.inf)
        is_place = _among(names, self.places)
        middle = log_doses(rows).mean(axis=1, keepdims=True)
        return Reach(base, np.where(is_place, middle, origin), np.where(is_place, _RUNAWAY_REACH, share))

    def profile_reach(self, names: Sequence[str], rows: Pooled, errors: Floats) -> Reach:
        return self._reach(names, rows, 1, 2 * errors + LEAST_REACH)

    def eased(self, names: Sequence[str], params: Floats, rows: Pooled) -> Floats:
        """A step between two doses is eased into a slope too: on a step the gradient is zero."""
        logs = log_doses(rows)
        gaps = np.diff(logs)[:, ::-1]
        at_top = (gaps > 0) & (np.cumsum(gaps > 0, axis=1) <= _TOP_GAPS)
        steepest = _STEEPEST_START / np.where(at_top, gaps, np.inf).min(axis=1, keepdims=True)
        params = np.where(_among(names, [self.slope]), np.clip(params, -steepest, steepest), params)
        return np.where(_among(names, self.places), np.clip(params, logs[:, :1] - _NEAR, logs[:, -1:] + _NEAR), params)

    def open_ends(self, names: Sequence[str], params: Floats, rows: Pooled) -> Floats:
        bounded = 4 * (np.abs(params) + rows.spread[:, None] * _among(names, self.heights))
        return np.where(_among(names, self.logged), OPEN_ENDED, np.where(_among(names, "bcd"), bounded, np.inf))
