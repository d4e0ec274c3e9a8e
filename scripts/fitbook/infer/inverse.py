"""Inverse prediction: the predictor's value at which a monotone fit, or the edge of its band, reaches a response."""

from typing import Any

import numpy as np
from scipy.optimize import elementwise

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.infer.predict import predict, typical_rows, weights_at
from fitbook.models.fit import Fit

_CHUNK = 1_000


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

    def __init__(self, fit: Fit[Any], level: float) -> None:
        if len(fit.spec.predictors) != 1 or fit.model.levels:
            raise FitError("Reading values off a fit needs one numeric predictor.")
        self.fit = fit
        self.name = fit.spec.predictors[0]
        self.critical = fit.critical(level)
        self.x = fit.frame.numbers(self.name)
        if not np.ptp(self.x):
            raise FitError(f"{self.name} has the same value in every row, so nothing can be read off the fit.")
        grid = _grid(self.x)
        values = predict(fit, typical_rows(fit, {self.name: grid})).value
        first, last = np.searchsorted(grid, [self.x.min(), self.x.max()])
        self.direction = 1.0 if values[last] >= values[first] else -1.0
        slack = 1e-11 * np.abs(values[first : last + 1]).max()
        turns = np.flatnonzero(~(self.direction * np.diff(values) >= -slack) | np.isinf(np.diff(values)))
        if ((turns >= first) & (turns < last)).any():
            raise FitError(
                f"The fit rises and falls within the data, so a response does not give one value of {self.name}."
            )
        self.grid = grid[turns[turns < first].max(initial=-1) + 1 : turns[turns >= last].min(initial=len(grid)) + 1]

    def _band(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The rising fit, its variance, and the variance of one reading."""
        rows = typical_rows(self.fit, {self.name: x})
        value, uncertainty, _ = predict(self.fit, rows)
        weights = weights_at(self.fit, rows, value)
        if np.isnan(weights).all():  # the weights are a column of their own: follow the standards'
            distinct, which = np.unique(self.x, return_inverse=True)
            logs = np.bincount(which, np.log(self.fit.sample.weights)) / np.bincount(which)
            weights = np.exp(np.interp(x, distinct, logs))
        return self.direction * value, uncertainty.error**2, np.nan_to_num(self.fit.scale**2 / weights)

    def _excess(self, band: tuple[Floats, Floats, Floats], target: Floats, replicates: Floats, side: Floats) -> Floats:
        margin = np.where(side == 0, 0, side * self.critical * np.sqrt(band[1] + band[2] / replicates))
        return band[0] - margin - target

    def _solve(self, target: Floats, replicates: Floats) -> Floats:
        band = self._band(self.grid)
        sides = np.array([0, -1, 1])  # the estimate, and its lower and upper limits
        positions = np.arange(len(self.grid))
        excess = self._excess(band, target[:, None], replicates[:, None], sides[:, None, None])
        above = (excess[0] < 0).sum(axis=1)
        # The crossings nearest to the estimate: far away a wide band can reach the reading again.
        before = np.where((excess[1] < 0) & (positions < above[:, None]), positions, -1).max(axis=1)
        after = np.where((excess[2] > 0) & (positions >= above[:, None]), positions, len(positions)).min(axis=1)
        cells = np.array([above - 1, before, after - 1])
        found = (cells >= 0) & (cells < len(positions) - 1)
        roots = np.tile([[np.nan], [-np.inf], [np.inf]], len(target))
        if found.any():
            roots[found] = elementwise.find_root(
                lambda x, *args: self._excess(self._band(x), *args),
                (self.grid[cells[found]], self.grid[cells[found] + 1]),
                args=tuple(np.broadcast_to(part, found.shape)[found] for part in (target, replicates, sides[:, None])),
                tolerances={"xrtol": 1e-14},
            ).x
        if self.grid[0] >= 0:
            roots[1] = np.maximum(roots[1], 0)
        return np.where(found[0], roots, np.nan)

    def solve(self, responses: Floats, replicates: Floats) -> Floats:
        """Rows of estimates, lower and upper limits; NaN off the curve. Infinite replicates mean no reading noise."""
        chunks = [slice(start, start + _CHUNK) for start in range(0, len(responses), _CHUNK)]
        return np.hstack(
            [np.zeros((3, 0)), *(self._solve(self.direction * responses[c], replicates[c]) for c in chunks)]
        )
