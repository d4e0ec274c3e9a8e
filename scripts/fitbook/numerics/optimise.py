"""Nonlinear least squares on scipy's solvers."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from fitbook.arrays import Floats, Response


class Optimum(NamedTuple):
    rss: float
    params: Floats


class Problem:
    """Weighted residuals and their Jacobian, scaled so that the solvers' tolerances mean the same in any units."""

    def __init__(self, response: Response, y: Floats, weights: Floats, lower: Floats, upper: Floats) -> None:
        self.response, self.y, self.lower, self.upper = response, y, lower, upper
        self.unit = float(np.abs(y * np.sqrt(weights)).max()) or 1.0
        self.root_weights = np.sqrt(weights) / self.unit
        self._last: tuple[bytes, Floats, Floats] = (b"", self.y, self.y)

    def _at(self, params: Floats) -> tuple[bytes, Floats, Floats]:
        if params.tobytes() != self._last[0]:
            values, jacobian = self.response(params)
            residuals = (values - self.y) * self.root_weights
            # A step into undefined ground must look like a very bad fit, so that the solver backs off.
            if not residuals @ residuals < 1e200:
                residuals = np.full(len(residuals), 1e100)
            self._last = (params.tobytes(), residuals, jacobian)
        return self._last

    def residuals(self, params: Floats) -> Floats:
        return self._at(params)[1]

    def jacobian(self, params: Floats) -> Floats:
        return self._at(params)[2] * self.root_weights[:, None]

    def optimum(self, params: Floats) -> Optimum:
        residuals = self.residuals(params)
        return Optimum(float(residuals @ residuals) * self.unit**2 if residuals[0] < 1e100 else np.inf, params)

    def allows(self, params: Floats) -> bool:
        return bool(((self.lower <= params) & (params <= self.upper)).all())

    def minimise(self, start: Floats, rough: bool = False) -> Optimum:
        """`rough`: the start may be far off, and the safer, slower solver is tried as well."""
        start = np.clip(start, self.lower, self.upper)
        if not np.isfinite(self.optimum(start).rss):
            return Optimum(np.inf, start)
        found = optimize.leastsq(
            self.residuals,
            start,
            Dfun=self.jacobian,
            ftol=1e-12,
            xtol=1e-12,
            maxfev=2000 if rough else 80,
            full_output=True,
        )[0]
        candidates = [found] if self.allows(found) else []
        if rough or not candidates:
            result = optimize.least_squares(
                self.residuals,
                start,
                self.jacobian,
                (self.lower, self.upper),
                x_scale="jac",
                ftol=1e-15,
                xtol=1e-15,
                gtol=1e-15,
                max_nfev=3000 if rough else 300,
            )
            # The solver stays just inside its bounds. A gap that changes no fitted value is closed.
            reach = np.linalg.norm(result.jac, axis=0)
            stuck = [np.abs(result.x - bound) * reach < 1e-8 for bound in (self.lower, self.upper)]
            candidates.append(np.select(stuck, [self.lower, self.upper], result.x))
        best = min(map(self.optimum, candidates), key=lambda optimum: optimum.rss)
        return self._polish(best) if rough else best

    def _polish(self, best: Optimum) -> Optimum:
        """The RSS is flat to the last digit long before the parameters are. Gauss-Newton steps go on from there."""
        params, last = best.params, np.inf
        for _ in range(60):
            jacobian = self.jacobian(params)
            sizes = np.linalg.norm(jacobian, axis=0)
            if not (sizes.all() and np.isfinite(sizes).all()):
                break
            step = np.linalg.lstsq(jacobian / sizes, self.residuals(params))[0] / sizes
            length, trial = float(np.linalg.norm(jacobian @ step)), self.optimum(params - step)
            if (
                length >= last
                or trial.rss > best.rss * (1 + 1e-9) + 1e-28 * self.unit**2
                or not self.allows(trial.params)
            ):
                break
            params, last = trial.params, length
        return self.optimum(params)
