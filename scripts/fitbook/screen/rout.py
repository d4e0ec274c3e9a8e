"""ROUT (Motulsky and Brown 2006): a robust fit, then a false-discovery test of its residuals."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers, Mask
from fitbook.models.stack import Stack
from fitbook.numerics.elimination import solve_positive
from fitbook.numerics.quantiles import quantiles
from fitbook.numerics.rows import rows_of
from fitbook.numerics.squares import Squares
from fitbook.screen.influence import influence

FALSE_DISCOVERY_RATE = 0.01
_ONE_SD = 0.6827  # of the sizes of normal residuals lie below it
_TESTED_FROM = 0.7  # of the rows have smaller residuals than any that is tested
_LEAST_RSDR = 1e-9  # of the residual SD
_STEPS_WITHOUT_A_ROW = 4
_MOST_STEPS = 200
_SHARES = np.append(0.5 ** np.arange(1, 12), 0)  # of a step that does not help
_SETTLED = 1e-6  # of the RSDR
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
        return _Point(fits.copy(), params, *self.squares.take(fits).at(params))

    def step(self, point: _Point, weights: Floats) -> _Point:
        """One Gauss-Newton step, halved until it helps. It is solved for in the fit's well-conditioned directions."""
        directions = self.stack.inverse_root[point.fit]
        basis = directions.mT @ point.derivatives
        weighted = basis * weights[:, None]
        step = (directions @ solve_positive(weighted @ basis.mT, weighted @ point.residuals[..., None]))[..., 0]
        before = np.vecdot(weights, point.residuals**2)
        moved = self.at(point.fit, self.within_bounds(point.params + step))
        failed = np.flatnonzero(~_helps(moved, weights, before))
        if not len(failed):
            return moved
        # All halvings at once. The last is no step at all, which is taken if none helps.
        each = failed.repeat(len(_SHARES))
        shorter = step[each] * np.tile(_SHARES, len(failed))[:, None]
        trials = self.at(point.fit[each], self.within_bounds(point.params[each] + np.nan_to_num(shorter)))
        helps = _helps(trials, weights[each], before[each]).reshape(len(failed), -1)
        helps[:, -1] = True
        for whole, best in zip(moved, rows_of(trials, np.arange(0, len(each), len(_SHARES)) + helps.argmax(axis=1))):
            whole[failed] = best
        return moved

    def within_bounds(self, params: Floats) -> Floats:
        return np.clip(params, *self.stack.first.model.bounds)

    def rsdr(self, fits: Integers, residuals: Floats) -> Floats:
        first = self.stack.first
        percentile = quantiles(np.abs(residuals), [_ONE_SD])[:, 0]
        return np.maximum(percentile * first.n / first.df_residual, _LEAST_RSDR * self.stack.scale[fits])

    def lorentzian(self, point: _Point) -> RobustFit:
        fits = point.fit
        residuals = np.empty(point.residuals.shape)
        for _ in range(_MOST_STEPS):
            before = point.residuals
            scale = self.rsdr(point.fit, before)[:, None]
            point = self.step(point, 1 / (1 + (before / scale) ** 2))
            residuals[point.fit] = point.residuals
            moving = np.flatnonzero((np.abs(point.residuals - before) >= _SETTLED * scale).any(axis=1))
            if not len(moving):
                break
            if len(moving) < len(before):
                point = rows_of(point, moving)
        return RobustFit(residuals, self.rsdr(fits, residuals))


def robust_fit(stack: Stack) -> RobustFit:
    """A row of high leverage can hold the fit on itself, so the most influential row is also left out of a start."""
    count = len(stack.fits)
    # Both starts of each fit descend together.
    twice = Stack(stack.fits * 2)
    descent = _Descent(twice)
    start = descent.at(np.arange(2 * count), twice.params)
    most_influential = np.nan_to_num(influence(stack).cooks).argmax(axis=1)
    other = rows_of(start, np.arange(count, 2 * count))
    for _ in range(_STEPS_WITHOUT_A_ROW):
        other = descent.step(other, (np.arange(stack.first.n) != most_influential[:, None]) * 1.0)
    found = descent.lorentzian(_Point._make(np.concatenate([both[:count], own]) for both, own in zip(start, other)))
    is_tighter = found.rsdr[count:] < found.rsdr[:count] / _CLEARLY_TIGHTER
    return rows_of(found, np.arange(count) + count * is_tighter)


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
