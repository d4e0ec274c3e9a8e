"""Inverse prediction: the predictor's value at which a monotone fit, or the edge of its band, reaches a response."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Call, is_call, names, unwrap
from fitbook.infer.predict import LinkValues, predict, typical_rows, weights_at
from fitbook.load.frame import Frame
from fitbook.models.design import level_codes
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.numerics.blocks import spans

_CHUNK = 1_000
_SIDES = np.array([0, -1, 1])  # the estimate, and its lower and upper limits


def _grid(x: Floats) -> Floats:
    """Dense among the data, and ever sparser far outside, on both linear and logarithmic scales."""
    low, high = x.min(), x.max()
    outward = np.geomspace(1e-3, 1e4, 50) * np.ptp(x)
    parts = [low - outward, np.linspace(low, high, 100), high + outward]
    if low >= 0:
        least = x[x > 0].min()
        parts += [least * np.geomspace(1e-12, 0.95, 60), np.geomspace(least, high, 100)[1:-1]]
    return np.unique(np.concatenate(parts))


class Inverse:
    """Works on the link scale, over the stretch around the data on which the fit only rises or only falls."""

    def __init__(self, fit: Fit[Any], level: float, held: Mapping[str, int] | None = None) -> None:
        """`held` has the position of a level for each of the model's factors."""
        self.held = held or {}
        if len(fit.numeric_predictors) != 1 or fit.model.levels.keys() != self.held.keys():
            raise FitError("Reading values off a fit needs one numeric predictor.")
        self.fit = fit
        self.name = fit.numeric_predictors[0]
        self.critical = fit.critical(level)
        self.x = fit.frame.numbers(self.name)
        own = [level_codes(fit.frame, name, fit.model.levels[name]) == code for name, code in self.held.items()]
        if own and len(np.unique(self.x[np.all(own, axis=0)])) > 1:
            self.x = self.x[np.all(own, axis=0)]
        if not np.ptp(self.x):
            raise FitError(f"{self.name} has the same value in every row, so nothing can be read off the fit.")
        grid = _grid(self.x)
        values = self.at(grid).value
        first, last = np.searchsorted(grid, [self.x.min(), self.x.max()])
        self.direction = 1.0 if values[last] >= values[first] else -1.0
        slack = 1e-11 * np.abs(values[first : last + 1]).max()
        turns = np.flatnonzero(~(self.direction * np.diff(values) >= -slack) | np.isinf(np.diff(values)))
        if ((turns >= first) & (turns < last)).any():
            raise FitError(
                f"The fit rises and falls within the data, so a response does not give one value of {self.name}."
            )
        self.grid = grid[turns[turns < first].max(initial=-1) + 1 : turns[turns >= last].min(initial=len(grid)) + 1]

    def _rows(self, x: Floats) -> Frame:
        return typical_rows(
            self.fit, {self.name: x, **{name: np.full(len(x), code) for name, code in self.held.items()}}
        )

    def at(self, x: Floats) -> LinkValues:
        return predict(self.fit, self._rows(x))

    @cached_property
    def log_slope(self) -> float:
        """If the predictor is a logarithm, as in I(10^x): by how much the log dose rises with it. Otherwise 0."""
        inner = unwrap(self.fit.spec.right)
        if not (
            is_call(inner, "exp", "exp10")
            or (isinstance(inner, Call) and inner.function == "^" and not names(inner.args[0]))
        ):
            return 0.0
        ends = np.log(Evaluator(self.fit.frame, {self.name: np.array([self.x.min(), self.x.max()])})(inner))
        return (
            float(np.diff(ends)[0] / np.ptp(self.x))
            if AnalysisName.EFFECTIVE_DOSES in self.fit.family.analyses
            else 0.0
        )

    @property
    def has_amounts(self) -> bool:
        """Whether the predictor measures an amount, of which recoveries, CVs and dilutions make sense."""
        return bool(self.log_slope or self.x.min() >= 0)

    def amounts(self, values: Floats) -> Floats:
        if self.log_slope:
            return np.exp(self.log_slope * values)
        return values if self.has_amounts else np.full(len(values), np.nan)

    def diluted(self, values: Floats, dilution: float) -> Floats:
        """What the sample held before it was diluted."""
        if dilution != 1 and not self.has_amounts:
            raise FitError(
                f"{self.name} has negative values, so it is no amount that a dilution could multiply. "
                f"If it is a logarithm, give the amount itself, and write log10() in the formula."
            )
        return values + np.log(dilution) / self.log_slope if self.log_slope else values * dilution

    def estimates(self, responses: Floats) -> Floats:
        return self.solve(responses, np.ones(len(responses)), sides=np.array([0]))[0]

    def _band(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The rising fit, its variance, and the variance of one reading."""
        rows = self._rows(x)
        value, uncertainty, _ = predict(self.fit, rows)
        weights = weights_at(self.fit, rows, value)
        if np.isnan(weights).all():  # the weights are a column of their own: follow the standards'
            distinct, which = np.unique(self.x, return_inverse=True)
            logs = np.bincount(which, np.log(self.fit.sample.weights)) / np.bincount(which)
            weights = np.exp(np.interp(x, distinct, logs))
        return self.direction * value, uncertainty.error**2, np.nan_to_num(self.fit.scale**2 / weights)

    def _excess(
        self, band: tuple[Floats, Floats, Floats], target: Floats, replicates: Floats, side: Integers
    ) -> Floats:
        margin = np.where(side == 0, 0, side * self.critical * np.sqrt(band[1] + band[2] / replicates))
        return band[0] - margin - target

    @cached_property
    def _grid_band(self) -> tuple[Floats, Floats, Floats]:
        return self._band(self.grid)

    def _solve(self, target: Floats, replicates: Floats, sides: Integers) -> Floats:
        positions = np.arange(len(self.grid))
        excess = self._excess(self._grid_band, target[:, None], replicates[:, None], sides[:, None, None])
        above = (excess[0] < 0).sum(axis=1)
        cells = np.array([above - 1])
        if len(sides) > 1:
            # The crossings nearest to the estimate: far away a wide band can reach the reading again.
            before = np.where((excess[1] < 0) & (positions < above[:, None]), positions, -1).max(axis=1)
            after = np.where((excess[2] > 0) & (positions >= above[:, None]), positions, len(positions)).min(axis=1)
            cells = np.array([above - 1, before, after - 1])
        found = (cells >= 0) & (cells < len(positions) - 1)
        roots = np.tile([[np.nan], [-np.inf], [np.inf]], len(target))[: len(sides)]
        if found.any():
            from scipy.optimize import elementwise  # slow to import, and only unknowns need it

            roots[found] = elementwise.find_root(
                lambda x, *args: self._excess(self._band(x), *args),
                (self.grid[cells[found]], self.grid[cells[found] + 1]),
                args=tuple(np.broadcast_to(part, found.shape)[found] for part in (target, replicates, sides[:, None])),
                tolerances={"xrtol": 1e-14},
            ).x
        if self.grid[0] >= 0:
            roots = np.maximum(roots, 0)
        return np.where(found[0], roots, np.nan)

    def solve(self, responses: Floats, replicates: Floats, sides: Integers = _SIDES) -> Floats:
        """Rows of estimates, lower and upper limits; NaN off the curve. Infinite replicates mean no reading noise."""
        chunks = spans(len(responses), _CHUNK)
        solved = (self._solve(self.direction * responses[some], replicates[some], sides) for some in chunks)
        return np.hstack([np.zeros((len(sides), 0)), *solved])
