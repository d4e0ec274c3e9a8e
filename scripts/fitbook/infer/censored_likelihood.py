"""Intervals and tests from the likelihood of a censored response. Wald's fail where a level has only bounds."""

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.models.censored import CensoredFit

_MOST_WORK = 2e7  # functions times rows times coefficients; with more, Wald's results stand
_FEWEST_ROWS = 2_000  # a smaller fit takes no less time


class CensoredLikelihood:
    """As `Likelihood` is for counts."""

    def __init__(self, fit: CensoredFit) -> None:
        self.fit = fit
        self.profile = fit.profile

    def _wanted(self, gradients: Floats) -> Integers:
        fit = self.fit
        wanted = np.flatnonzero(~fit.is_inestimable(gradients) & gradients.any(axis=1))
        most = int(_MOST_WORK // (max(fit.n, _FEWEST_ROWS) * fit.rank))
        return wanted if len(wanted) <= most else wanted[fit.runs_off(gradients[wanted])][: max(most, 1)]

    def _on_basis(self, gradient: Floats) -> tuple[Floats, float]:
        """The same function of the profile's coefficients, and its value where they are zero."""
        ordinary = self.fit.ordinary
        return gradient @ ordinary.solved.inverse_root, float(gradient @ np.sum(ordinary.parts, axis=0))

    def limits(self, gradients: Floats, critical: float) -> Floats:
        limits = np.full((2, len(gradients)), np.nan)
        for index in self._wanted(gradients):
            function, origin = self._on_basis(gradients[index])
            runs_off = bool(self.fit.runs_off(gradients[index]))
            limits[:, index] = [
                origin + side * self.profile.upper_limit(side * function, critical, runs_off) for side in (-1, 1)
            ]
        return limits

    def signed_roots(self, gradients: Floats) -> Floats:
        roots = np.full(len(gradients), np.nan)
        for index in self._wanted(gradients):
            function, origin = self._on_basis(gradients[index])
            roots[index] = np.sign(gradients[index] @ self.fit.params) * np.sqrt(self.profile.rise(function, -origin))
        return roots
