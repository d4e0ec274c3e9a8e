"""ROUT (Motulsky and Brown 2006): a robust fit, then a false-discovery test of its residuals."""

from typing import NamedTuple

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.models.fit import Fit
from fitbook.screen.influence import influence

FALSE_DISCOVERY_RATE = 0.01


class RobustFit(NamedTuple):
    residuals: Floats
    rsdr: float


class _Descent:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.response = fit, fit.model.bind(fit.frame)
        self.root_weights = np.sqrt(fit.sample.weights)
        self.bounds = fit.model.bounds

    def at(self, params: Floats) -> tuple[Floats, Floats]:
        values, jacobian = self.response(params)
        basis = jacobian @ self.fit.inverse_root * self.root_weights[:, None]
        return (self.fit.sample.y - values) * self.root_weights, basis

    def step(self, params: Floats, residuals: Floats, basis: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """One Gauss-Newton step, halved until it helps."""
        weighted = basis.T * weights
        step = self.fit.inverse_root @ np.linalg.lstsq(weighted @ basis, weighted @ residuals)[0]
        for halvings in range(12):
            trial = np.clip(params + step / 2**halvings, *self.bounds)
            moved = self.at(trial)
            if weights @ moved[0] ** 2 <= weights @ residuals**2 and np.isfinite(moved[1]).all():
                return trial, *moved
        return params, residuals, basis

    def rsdr(self, residuals: Floats) -> float:
        sizes, n = np.sort(np.abs(residuals)), len(residuals)
        percentile = float(np.interp(0.6827 * (n - 1), np.arange(n), sizes))
        return max(percentile * n / self.fit.df_residual, 1e-9 * self.fit.scale)

    def lorentzian(self, without: int | None) -> RobustFit:
        state = (self.fit.params, *self.at(self.fit.params))
        for _ in range(0 if without is None else 4):
            state = self.step(*state, (np.arange(self.fit.n) != without) * 1.0)
        for _ in range(200):
            before, scale = state[1], self.rsdr(state[1])
            state = self.step(*state, 1 / (1 + (before / scale) ** 2))
            if np.abs(state[1] - before).max() < 1e-6 * scale:
                break
        return RobustFit(state[1], self.rsdr(state[1]))


def robust_fit(fit: Fit) -> RobustFit:
    """A row of high leverage can hold the fit on itself, so the most influential row is also left out of a start."""
    descent = _Descent(fit)
    plain, other = descent.lorentzian(None), descent.lorentzian(int(np.argmax(np.nan_to_num(influence(fit).cooks))))
    # Only a clearly tighter fit counts as another solution: leaving out any row tightens a small sample somewhat.
    return other if other.rsdr < plain.rsdr / 3 else plain


def rout(fit: Fit) -> tuple[Floats, Floats]:
    residuals, rsdr = robust_fit(fit)
    statistics, n = np.abs(residuals) / rsdr, fit.n
    ranks = np.arange(max(int(0.7 * n), 1), n + 1)
    cutoffs = -special.stdtrit(fit.df_residual, FALSE_DISCOVERY_RATE * (n - ranks + 1) / n / 2)
    beyond = np.flatnonzero(np.sort(statistics)[ranks - 1] > cutoffs)
    if not len(beyond):
        return statistics, np.full(n, np.inf)
    outlying = statistics >= np.sort(statistics)[ranks[beyond[0]] - 1]
    return statistics, np.where(outlying, cutoffs[beyond[0]], np.inf)
