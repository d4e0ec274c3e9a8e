"""Intervals and tests of counts, from the likelihood. Wald's can contradict the tests, and fail with no events."""

from functools import cached_property
from typing import cast

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.models.design import Design
from fitbook.models.distributions import Counts
from fitbook.models.fit import Fit
from fitbook.models.glm import moderated
from fitbook.numerics.blocks import spans
from fitbook.numerics.cells import combinations
from fitbook.numerics.glm_profile import GlmProfile, Local

_MOST_WORK = 5e8  # functions times rows times coefficients squared; with more, Wald's results stand
_CELLS_AT_ONCE = 2_000_000
_LARGEST_LINEAR = 200  # keeps exp() finite
_NEAR_BOUNDARY = 1e-15


def uses_likelihood(fit: Fit[Design]) -> bool:
    return fit.distribution.discrete and fit.spec.errors != "HC3" and not fit.untestable


class Likelihood:
    """Functions are given by their gradients, as for `Fit.uncertainty`, and have no offset."""

    def __init__(self, fit: Fit[Design]) -> None:
        self.fit = fit
        self.distribution = cast(Counts, fit.distribution)
        self.kept = fit.inverse_root.any(axis=1)
        rows = np.column_stack(
            [fit.model.matrix(fit.frame)[:, self.kept], np.zeros(fit.n) + fit.model.offset(fit.frame)]
        )
        which: Integers = np.arange(fit.n)
        if not fit.numeric_predictors and not fit.auxiliary:
            # Rows of one setting count as one, with their weighted mean. That changes the deviance by a constant.
            codes = [np.asarray(fit.frame.columns[name].codes) for name in fit.model.levels]
            which = combinations([np.zeros(fit.n, int), *codes])
            _, first = np.unique(which, return_index=True)
            rows = rows[first]
        self.matrix = rows[:, :-1]
        self.offset = rows[:, -1]
        self.weights = np.bincount(which, fit.sample.weights).astype(float)
        self.y = np.bincount(which, fit.sample.weights * fit.sample.y) / self.weights

    def _mean(self, linear: Floats) -> Floats:
        mean = self.fit.link.inverse(np.clip(linear + self.offset, -_LARGEST_LINEAR, _LARGEST_LINEAR))
        return mean if self.fit.sample.trials is None else np.clip(mean, _NEAR_BOUNDARY, 1 - _NEAR_BOUNDARY)

    def _local(self, linear: Floats) -> Local:
        mean = self._mean(linear)
        slope = self.fit.link.slope(mean)
        gain = self.weights * slope / self.distribution.variance(mean)
        return Local(self.distribution.unit_deviance(self.y, mean) @ self.weights, gain * (self.y - mean), gain * slope)

    def _regained(self, linear: Floats) -> Floats:
        return np.array([self.distribution.regained(self.fit.sample, mean) for mean in self._mean(linear)])

    @cached_property
    def _profile(self) -> GlmProfile:
        estimates = start = self.fit.params[self.kept]
        if self.fit.runaway.size:
            moderate = self.fit.link.apply(moderated(self.y, self.weights))
            start = np.linalg.lstsq(self.matrix, moderate - self.offset)[0]
        return GlmProfile(self.matrix, self._local, estimates, start, self._regained if self.fit.auxiliary else None)

    def _batches(self, gradients: Floats) -> list[Integers]:
        """The functions that can be profiled in reasonable time. Those that run off need it most."""
        rows, width = self.matrix.shape
        work = (rows + width) * width**2
        wanted = np.flatnonzero(~self.fit.is_inestimable(gradients) & gradients[:, self.kept].any(axis=1))
        if len(gradients) * work > _MOST_WORK:
            wanted = wanted[self.fit.runs_off(gradients[wanted])][: int(_MOST_WORK // work)]
        return [wanted[some] for some in spans(len(wanted), _CELLS_AT_ONCE // (rows * width))]

    def limits(self, gradients: Floats, critical: float) -> Floats:
        """Lower and upper limits as two rows; NaN where there is no profile."""
        limits = np.full((2, len(gradients)), np.nan)
        for batch in self._batches(gradients):
            functions = gradients[batch]
            runs_off = self.fit.runs_off(functions)
            limits[:, batch] = self._profile.limits(functions[:, self.kept], critical * self.fit.scale, runs_off)
        return limits

    def signed_roots(self, gradients: Floats) -> Floats:
        """Of the likelihood ratio against each function's being zero. They take the place of z."""
        roots = np.full(len(gradients), np.nan)
        for batch in self._batches(gradients):
            rise = self._profile.restricted(gradients[batch][:, self.kept], np.zeros(len(batch))).rise
            roots[batch] = np.sign(gradients[batch] @ self.fit.params) * np.sqrt(rise) / self.fit.scale
        return roots
