"""Residuals in the forms that the checks and the panels need, each computed once for a stack of fits."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers
from fitbook.models.distributions import Counts
from fitbook.models.fit import Fit
from fitbook.models.stack import Stack
from fitbook.numerics.blocks import row_blocks
from fitbook.numerics.cells import combinations
from fitbook.numerics.least_squares import triangle_of_blocks
from fitbook.screen.influence import Influence, influence
from fitbook.stacks import stacked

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


class ResidualStack(Stack):
    @cached_property
    def influence(self) -> Influence:
        return influence(self)

    @cached_property
    def normal(self) -> Floats:
        """They should be standard normal."""
        if self.first.distribution.has_quantile_residuals:
            return stacked([quantile_residuals(fit) for fit in self.fits])
        return self.influence.standardized

    @cached_property
    def scatter(self) -> Floats:
        """For the tests of constant scatter. A bound's expected error would understate it, so there one is drawn."""
        if self.first.distribution.censored:
            return self.normal * self.scale[:, None]
        return stacked([fit.uncorrelated for fit in self.fits])

    @cached_property
    def settings(self) -> Integers:
        """For each row, which distinct combination of the predictors' values it has in its fit."""
        count, n = self.y.shape
        columns = [np.repeat(np.arange(count), n)] if count > 1 else []
        for name in self.first.spec.predictors:
            own = [fit.frame.columns[name] for fit in self.fits]
            is_factor = name in self.first.model.levels
            columns.append(stacked([each.codes if is_factor else each.values for each in own]).ravel())
        settings = combinations(columns).reshape(count, n) if columns else np.zeros((count, n), int)
        return settings - settings.min(axis=1, keepdims=True)

    def release(self) -> None:
        """Free what only the checks need."""
        for name in ("basis", "settings"):
            vars(self).pop(name, None)

    def each(self) -> list[Residuals]:
        return [Residuals(fit, self, place) for place, fit in enumerate(self.fits)]


class Residuals(NamedTuple):
    """Those of one fit of a stack."""

    fit: Fit[Any]
    stack: ResidualStack
    place: int

    @property
    def influence(self) -> Influence:
        return Influence(*(values[self.place] for values in self.stack.influence))

    @property
    def normal(self) -> Floats:
        return self.stack.normal[self.place]

    @property
    def scatter(self) -> Floats:
        return self.stack.scatter[self.place]

    @property
    def basis(self) -> Floats:
        return self.stack.basis[self.place]

    @property
    def settings(self) -> Integers:
        return self.stack.settings[self.place]

    def outside_basis(self, columns: Callable[[slice], Floats]) -> Outside:
        """`columns` gives some of the rows at a time, so that a large fit never holds them all."""
        basis = self.basis
        blocks = row_blocks(*basis.shape)
        inside = sum(basis[rows].T @ columns(rows) for rows in blocks)
        factor = triangle_of_blocks(columns(rows) - basis[rows] @ inside for rows in blocks)
        return Outside(factor, np.linalg.norm(np.vstack([inside, factor]), axis=0))
