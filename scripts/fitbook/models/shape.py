"""The form of a curve."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.expressions.nodes import Node
from fitbook.load.frame import Frame
from fitbook.models.sample import Sample
from fitbook.numerics.grid import all_cells, solve_cells, thinned
from fitbook.numerics.pooling import Pooled
from fitbook.numerics.squares import Reach

Values = Mapping[str, Any]  # each parameter, as a number or an array that broadcasts against the rows
WithGradient = tuple[Floats, Mapping[str, Any]]  # a value, and its derivative by each free parameter

LEAST_REACH = 1e-300  # a reach is a divisor


class Grid(NamedTuple):
    """Each array is samples by cells."""

    values: dict[str, Floats]
    rss: Floats

    def at(self, cells: Any) -> dict[str, Floats]:
        """The values in a few cells for each sample."""
        return {name: np.take_along_axis(values, cells, axis=1) for name, values in self.values.items()}

    def best(self, count: int) -> dict[str, Floats]:
        return self.at(np.argsort(self.rss, axis=1, kind="stable")[:, :count])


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
    def learn(self, frame: Frame) -> Self:
        """The shape that treats new rows as it does these: mostly, this one. Raises for a row that it cannot take."""

    @abstractmethod
    def inputs(self, frame: Frame) -> list[Floats]:
        """All that the curve needs of each row."""

    @abstractmethod
    def evaluate(self, values: Values, inputs: Floats) -> WithGradient:
        """`inputs` has them along its first axis."""

    @abstractmethod
    def starts(self, rows: Pooled) -> dict[str, Floats]:
        """Each free parameter's values, samples by starts. A sample that needs fewer starts has NaN in the rest."""

    @abstractmethod
    def equation(self, numbers: Mapping[str, Node]) -> Node: ...

    def check(self, sample: Sample, inputs: Floats) -> None:  # noqa: B027 - most shapes ask for nothing
        """Raises if these rows are not enough to find a start."""

    @property
    def held(self) -> Mapping[str, float]:
        """What it fixes of its form's parameters."""
        return self.fixed

    def unit_of(self, name: str, spec: ModelSpec) -> Node | None:
        """The expression whose unit a parameter has."""
        return spec.response if name in self.heights else spec.right if name in self.places else None

    @abstractmethod
    def parts(self, values: Values, inputs: Floats) -> Mapping[str, Floats]:
        """What each linear parameter multiplies."""

    def search(self, rows: Pooled, axes: Mapping[str, Floats]) -> Grid:
        """The best linear parameters for each combination of the others' values, which are samples by values."""
        rows = thinned(rows)
        count = len(rows.y)
        axes = {name: np.full((count, 1), self.fixed[name]) if name in self.fixed else axes[name] for name in axes}
        cells = all_cells(axes)
        parts = self.parts({name: values[:, None] for name, values in cells.items()}, rows.inputs[..., None])
        free = [name for name in self.linear if name not in self.fixed]
        y = rows.y[..., None] - sum(self.fixed[name] * parts[name] for name in self.linear if name not in free)
        coefficients, rss = solve_cells([parts[name] for name in free], y, rows.weights)
        return Grid(cells | dict(zip(free, coefficients)), rss + rows.pure_error[:, None])

    # The rest guides the solver and the search for profile limits. `names` has the shape's parameter behind each of
    # the fit's, and the arrays are samples by parameters.

    def step_plateaus(self, slope: float) -> tuple[str, str] | None:
        """The plateaus before and after the sheer step into which the curve can steepen, if it can."""
        return None

    def solver_reach(self, names: Sequence[str], rows: Pooled) -> Reach:
        zeros = np.zeros((len(rows.y), len(names)))
        return Reach(zeros + np.inf, zeros, zeros[0])

    def profile_reach(self, names: Sequence[str], rows: Pooled, errors: Floats) -> Reach:
        """A parameter may move by its own size and two standard errors."""
        return Reach(2 * errors + LEAST_REACH, np.zeros(errors.shape), np.ones(len(names)))

    def eased(self, names: Sequence[str], params: Floats, rows: Pooled) -> Floats:
        """Where the search starts: the estimates, with any that have run off brought back near the data."""
        return params

    def open_ends(self, names: Sequence[str], params: Floats, rows: Pooled) -> Floats:
        """How far from its estimate each limit is followed before it counts as open."""
        return np.full(params.shape, np.inf)
