"""Nonlinear least squares on scipy's solvers."""

from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats, Response

_UNDEFINED = 1e100  # stands for each residual where the curve has no value, so that the solver backs off
_UNDEFINED_RSS = 1e200
_FAST_TOLERANCE = 1e-12
_SAFE_TOLERANCE = 1e-15
_AT_BOUND = 1e-8  # of the largest response: a gap to a bound that moves the fit by less is closed
_MOST_POLISHING_STEPS = 60
_RSS_ROUNDING = 1e-9  # relative: a polishing step may raise the RSS by this much
_ROUNDING_RSS = 1e-22  # in the scaled units: residuals this small point nowhere
_EXACT_RSS = 1e-28  # or by this much, in the scaled units, where the fit is exact


class Optimum(NamedTuple):
    rss: float
    params: Floats


class _Evaluation(NamedTuple):
    params: bytes
    residuals: Floats  # weighted
    jacobian: Floats  # not yet weighted, since a rejected step never needs it


def scaled_solution(matrix: Floats, target: Floats) -> Floats:
    """Least squares with the columns scaled alike, so that their units have no say in the rank."""
    sizes = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    sizes[sizes == 0] = 1
    return (np.linalg.lstsq(matrix / sizes, target)[0].T / sizes).T


class Problem:
    """Minimise sum(weights * (response(params) - y)^2) between bounds.

    The residuals are scaled by the largest response, so that the solvers' tolerances mean the same in any units.
    """

    def __init__(self, response: Response, y: Floats, weights: Floats, lower: Floats, upper: Floats) -> None:
        self.response = response
        self.y = y
        self.lower = lower
        self.upper = upper
        self.unit = float(np.abs(y * np.sqrt(weights)).max()) or 1.0
        self.root_weights = np.sqrt(weights) / self.unit
        self._last: _Evaluation | None = None

    def _at(self, params: Floats) -> _Evaluation:
        """The solvers ask for residuals and Jacobian in turn, and one evaluation gives both."""
        if self._last is None or params.tobytes() != self._last.params:
            values, jacobian = self.response(params)
            residuals = (values - self.y) * self.root_weights
            if not residuals @ residuals < _UNDEFINED_RSS:
                residuals = np.full(len(residuals), _UNDEFINED)
            self._last = _Evaluation(params.tobytes(), residuals, jacobian)
        return self._last

    def residuals(self, params: Floats) -> Floats:
        return self._at(params).residuals

    def jacobian(self, params: Floats) -> Floats:
        return self._at(params).jacobian * self.root_weights[:, None]

    def optimum(self, params: Floats) -> Optimum:
        """These parameters with their RSS in the data's units, which is infinite where the curve has no value."""
        residuals = self.residuals(params)
        return Optimum(float(residuals @ residuals) * self.unit**2 if residuals[0] < _UNDEFINED else np.inf, params)

    def allows(self, params: Floats) -> bool:
        return bool(((self.lower <= params) & (params <= self.upper)).all())

    def promise(self, params: Floats) -> float:
        """The share of the RSS that a Gauss-Newton step promises to remove: nil at a minimum.

        This is the square of the relative offset of Bates and Watts (1981). Parameters at a bound are held.
        """
        jacobian = self.jacobian(params)[:, (self.lower < params) & (params < self.upper)]
        residuals = self.residuals(params)
        if not np.isfinite(np.sum(jacobian**2)) or residuals @ residuals < _ROUNDING_RSS:
            return 0.0
        gain = jacobian @ scaled_solution(jacobian, residuals)
        return float(gain @ gain / (residuals @ residuals))

    def minimise(self, start: Floats, rough: bool = False) -> Optimum:
        """`rough`: the start may be far off, so the solvers get more steps and the safer one is tried as well."""
        start = np.clip(start, self.lower, self.upper)
        if not np.isfinite(self.optimum(start).rss):
            return Optimum(np.inf, start)
        found = self._levenberg_marquardt(start, evaluations=2000 if rough else 40)
        candidates = [found] if self.allows(found) else []
        if rough or not candidates:
            candidates.append(self._trust_region(start, evaluations=3000 if rough else 300))
        best = min(map(self.optimum, candidates), key=lambda optimum: optimum.rss)
        return self._polish(best) if rough else best

    def _levenberg_marquardt(self, start: Floats, evaluations: int) -> Floats:
        """MINPACK's solver: fast, but it knows no bounds."""
        return scipy.optimize.leastsq(
            self.residuals,
            start,
            Dfun=self.jacobian,
            ftol=_FAST_TOLERANCE,
            xtol=_FAST_TOLERANCE,
            maxfev=evaluations,
            full_output=True,
        )[0]

    def _trust_region(self, start: Floats, evaluations: int) -> Floats:
        """The reflective solver: slower and safer. It stays just inside its bounds, so the last gap is closed here."""
        result = scipy.optimize.least_squares(
            self.residuals,
            start,
            self.jacobian,
            (self.lower, self.upper),
            x_scale="jac",
            ftol=_SAFE_TOLERANCE,
            xtol=_SAFE_TOLERANCE,
            gtol=_SAFE_TOLERANCE,
            max_nfev=evaluations,
        )
        sensitivity = np.linalg.norm(result.jac, axis=0)
        at_bound = [np.abs(result.x - bound) * sensitivity < _AT_BOUND for bound in (self.lower, self.upper)]
        return np.select(at_bound, [self.lower, self.upper], result.x)

    def _polish(self, best: Optimum) -> Optimum:
        """The RSS is flat to the last digit long before the parameters are. Gauss-Newton steps go on from there."""
        params = best.params
        last_length = np.inf
        highest_rss = best.rss * (1 + _RSS_ROUNDING) + _EXACT_RSS * self.unit**2
        for _ in range(_MOST_POLISHING_STEPS):
            jacobian = self.jacobian(params)
            sizes = np.linalg.norm(jacobian, axis=0)
            if not (sizes.all() and np.isfinite(sizes).all()):
                break
            step = scaled_solution(jacobian, self.residuals(params))
            length = float(np.linalg.norm(jacobian @ step))
            trial = self.optimum(params - step)
            if length >= last_length or trial.rss > highest_rss or not self.allows(trial.params):
                break
            params = trial.params
            last_length = length
        return self.optimum(params)
