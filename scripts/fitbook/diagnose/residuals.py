"""A fit's residuals in the forms that the checks and the panels need, each computed once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers
from fitbook.models.distributions import Counts
from fitbook.models.fit import Fit
from fitbook.numerics.blocks import row_blocks
from fitbook.numerics.cells import combinations
from fitbook.numerics.least_squares import triangle_of_blocks
from fitbook.screen.influence import Influence, influence

_LEAST_TAIL = 1e-15


class Outside(NamedTuple):
    """What is left of some columns once a fit's own have explained what they can."""

    factor: Floats  # R of its QR decomposition
    lengths: Floats  # of the whole columns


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

    def outside_basis(self, columns: Callable[[slice], Floats]) -> Outside:
        """`columns` gives some of the rows at a time, so that a large fit never holds them all."""
        blocks = row_blocks(*self.basis.shape)
        inside = sum(self.basis[rows].T @ columns(rows) for rows in blocks)
        factor = triangle_of_blocks(columns(rows) - self.basis[rows] @ inside for rows in blocks)
        return Outside(factor, np.linalg.norm(np.vstack([inside, factor]), axis=0))

    def release(self) -> None:
        """Free what only the checks need."""
        for name in ("basis", "settings"):
            vars(self).pop(name, None)

    @cached_property
    def settings(self) -> Integers:
        """For each row, which distinct combination of the predictors' values it has."""
        fit = self.fit
        columns = {name: fit.frame.columns[name] for name in fit.spec.predictors}
        values = [np.asarray(own.codes) if name in fit.model.levels else own.values for name, own in columns.items()]
        return combinations(values) if values else np.zeros(fit.n, int)
