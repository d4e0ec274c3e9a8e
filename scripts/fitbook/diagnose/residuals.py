"""A fit's residuals in the forms that the checks and the panels need, each computed once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers
from fitbook.models.distributions import Counts
from fitbook.models.fit import Fit
from fitbook.screen.influence import Influence, influence

_LEAST_TAIL = 1e-15


def quantile_residuals(fit: Fit[Any]) -> Floats:
    """Dunn and Smyth's: standard normal if the model is right. The draws follow the values, not the row order."""
    below, upto = cast(Counts, fit.distribution).cdf(fit.sample, fit.fitted)
    draws = np.empty(fit.n)
    draws[np.lexsort((fit.sample.y, fit.fitted.astype(np.float32)))] = np.random.default_rng(0).random(fit.n)
    return special.ndtri(np.clip(below + draws * (upto - below), _LEAST_TAIL, 1 - _LEAST_TAIL))


@dataclass
class Residuals:
    fit: Fit[Any]

    @cached_property
    def influence(self) -> Influence:
        return influence(self.fit)

    @cached_property
    def normal(self) -> Floats:
        """They should be standard normal."""
        return (
            quantile_residuals(self.fit)
            if self.fit.distribution.has_quantile_residuals
            else self.influence.standardized
        )

    @cached_property
    def scatter(self) -> Floats:
        """For the tests of constant scatter. A bound's expected error would understate it, so there one is drawn."""
        return self.normal * self.fit.scale if self.fit.distribution.censored else self.fit.uncorrelated

    @cached_property
    def basis(self) -> Floats:
        return self.fit.basis()

    @cached_property
    def settings(self) -> Integers:
        """For each row, which distinct combination of the predictors' values it has."""
        fit = self.fit
        codes: Integers = np.zeros(fit.n, int)
        for name in fit.spec.predictors:
            column = fit.frame.columns[name]
            values = np.asarray(column.codes) if name in fit.model.levels else column.values
            own = np.unique(values, return_inverse=True)[1]
            codes = np.unique(codes * fit.n + own, return_inverse=True)[1] if codes.any() else own
            if codes.max() == fit.n - 1:
                break
        return codes
