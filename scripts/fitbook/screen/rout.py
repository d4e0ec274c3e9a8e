"""ROUT (Motulsky and Brown 2006): a robust fit, then a false-discovery test of its residuals."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers, Mask
from fitbook.models.stack import Stack
from fitbook.numerics.blocks import spans
from fitbook.numerics.elimination import solve_positive
from fitbook.numerics.quantiles import quantiles
from fitbook.numerics.rows import joined, rows_of
from fitbook.numerics.squares import Squares
from fitbook.screen.influence import influence

FALSE_DISCOVERY_RATE = 0.01
_ONE_SD = 0.6827  # of the sizes of normal residuals lie below it
_TESTED_FROM = 0.7  # of the rows have smaller residuals than any that is tested
_LEAST_RSDR = 1e-9  # of the residual SD
_STEPS_WITHOUT_A_ROW = 4
_MOST_STEPS = 200
_SHARES = np.append(0.5 ** np.arange(1, 12), 0)  # of a step that does not help
_CELLS_AT_ONCE = 20_000
_SETTLED = 1e-6  # of the RSDR: a step that moves no residual further is the last
_CLEARLY_TIGHTER = 3  # leaving out any row tightens a small sample somewhat


class RobustFit(NamedTuple):
    """Of each fit of a stack."""

    residuals: Floats
    rsdr: Floats  # the robust SD of the residuals


class _Point(NamedTuple):
    fit: Integers  # its place in the stack
    params: Floats
    residuals: Floats
    derivatives: Floats


def _helps(trial: _Point, weights: Floats, before: Floats) -> Mask:
    return (np.vecdot(weights, trial.residuals**2) <= before) & np.isfinite(trial.derivatives.sum(axis=(1, 2)))


class _Descent:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        function, inputs = stack.first.as_curves(stack.fits)
        self.squares = Squares(function, inputs, stack.y, np.sqrt(stack.weights), np.zeros(len(stack.y)))

    def at(self, fits: Integers, params: Floats) -> _Point:
        is_all = np.array_equal(fits, np.arange(len(self.stack.fits)))
        params = np.clip(params, *self.stack.first.model.bounds)
        return _Point(fits.copy(), params, *(self.squares if is_all else self.squares.take(fits)).at(params))

    def _direction(self, point: _Point, weights: Floats) -> Floats:
        """Gauss-Newton's. It is solved for in the fit's own well-conditioned directions."""
        directions = np.ascontiguousarray(self.stack.inverse_root[point.fit])  # the order in memory affects rounding
        basis = directions.mT @ point.derivatives
        weighted = basis * weights[:, None]
        step = directions @ solve_positive(weighted @ basis.mT, weighted @ point.residuals[..., None])
        return np.where(np.isfinite(step), step, 0)[..., 0]

    def step(self, point: _Point, weights: Floats) -> _Point:
        """One step, halved until it helps."""
        step = self._direction(point, weights)
        before = np.vecdot(weights, point.residuals**2)
        moved = self.at(point.fit, point.params + step)
        failed = np.flatnonzero(~_helps(moved, weights, before))
        # A small fit tries all its halvings at once.
        for span in spans(len(_SHARES), _CELLS_AT_ONCE // point.derivatives[0].size):
            if not len(failed):
                break
            shares = _SHARES[span]
            each = failed.repeat(len(shares))
            trials = self.at(point.fit[each], point.params[each] + step[each] * np.tile(shares, len(failed))[:, None])
            helps = _helps(trials, weights[each], before[each]).reshape(len(failed), -1) | (shares == 0)
            longest = rows_of(trials, np.arange(0, len(each), len(shares)) + helps.argmax(axis=1))
            for whole, own in zip(moved, longest):
                whole[failed] = own
            failed = failed[~helps.any(axis=1)]
        return moved

    def rsdr(self, fits: Integers, residuals: Floats) -> Floats:
        first = self.stack.first
        percentile = quantiles(np.abs(residuals), [_ONE_SD])[:, 0]
        return np.maximum(percentile * first.n / first.df_residual, _LEAST_RSDR * self.stack.scale[fits])

    def lorentzian(self, point: _Point) -> RobustFit:
        """From each of the points. A fit may have several."""
        fits, places = point.fit, np.arange(len(point.fit))
        residuals = np.empty(point.residuals.shape)
        for _ in range(_MOST_STEPS):
            before = point.residuals
            scale = self.rsdr(point.fit, before)[:, None]
            point = self.step(point, 1 / (1 + (before / scale) ** 2))
            residuals[places] = point.residuals
            moving = np.flatnonzero((np.abs(point.residuals - before) >= _SETTLED * scale).any(axis=1))
            if not len(moving):
                break
            if len(moving) < len(before):
                point, places = rows_of(point, moving), places[moving]
        return RobustFit(residuals, self.rsdr(fits, residuals))


def robust_fit(stack: Stack) -> RobustFit:
    """A row of high leverage can hold the fit on itself, so the most influential row is also left out of a start."""
    descent = _Descent(stack)
    start = other_start = descent.at(np.arange(len(stack.fits)), stack.params)
    most_influential = np.nan_to_num(influence(stack).cooks).argmax(axis=1)
    for _ in range(_STEPS_WITHOUT_A_ROW):
        other_start = descent.step(other_start, (np.arange(stack.first.n) != most_influential[:, None]) * 1.0)
    if start.derivatives.size < _CELLS_AT_ONCE:  # a step then takes no longer for both starts than for one
        ends = descent.lorentzian(joined(start, other_start))
    else:
        ends = joined(descent.lorentzian(start), descent.lorentzian(other_start))
    plain_rsdr, other_rsdr = np.split(ends.rsdr, 2)
    is_tighter = other_rsdr < plain_rsdr / _CLEARLY_TIGHTER
    return rows_of(ends, start.fit + is_tighter * len(start.fit))


def rout(stack: Stack) -> tuple[Floats, Floats]:
    """Each row's statistic, and the threshold that it passed: infinite if it is no outlier."""
    residuals, rsdr = robust_fit(stack)
    statistics = np.abs(residuals) / rsdr[:, None]
    n = stack.first.n
    ranks = np.arange(max(int(_TESTED_FROM * n), 1), n + 1)
    cutoffs = -special.stdtrit(stack.first.df_residual, FALSE_DISCOVERY_RATE * (n - ranks + 1) / n / 2)
    tested = np.sort(statistics)[:, ranks - 1]
    smallest_outlier = np.where(tested > cutoffs, tested, np.inf).min(axis=1, keepdims=True)
    cutoff = cutoffs[(tested > cutoffs).argmax(axis=1), None]
    return statistics, np.where(statistics >= smallest_outlier, cutoff, np.inf)
