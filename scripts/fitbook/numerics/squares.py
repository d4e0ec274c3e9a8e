"""The sums of squares of a stack of curves, as the solver and the profiles see them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.pooling import Pooled

# From parameters (curves by parameters) and inputs to the values, and their derivatives: curves by parameters by rows.
Function = Callable[[Floats, Floats], tuple[Floats, Floats]]


class Reach(NamedTuple):
    """How far each parameter may move in one step: `base`, and a share of its distance from `origin`."""

    base: Floats  # curves by parameters
    origin: Floats  # likewise
    share: Floats  # for each parameter

    def at(self, params: Floats) -> Floats:
        return self.base + np.abs(params - self.origin) * self.share

    def take(self, curves: Integers | Mask) -> Reach:
        return Reach(self.base[curves], self.origin[curves], self.share)


class Squares(NamedTuple):
    """For each curve, pure_error + sum((root_weights * (y - function(params, inputs)))²), in a unit of its own."""

    function: Function
    inputs: Floats
    y: Floats
    root_weights: Floats
    pure_error: Floats

    @classmethod
    def of(cls, function: Function, rows: Pooled, unit: Floats) -> Squares:
        return cls(function, rows.inputs, rows.y, np.sqrt(rows.weights / unit[:, None]), rows.pure_error / unit)

    def take(self, curves: Integers | Mask) -> Squares:
        inputs = self.inputs[:, curves]
        return Squares(self.function, inputs, self.y[curves], self.root_weights[curves], self.pure_error[curves])

    def at(self, params: Floats) -> tuple[Floats, Floats]:
        """The weighted residuals, and the weighted derivatives."""
        values, derivatives = self.function(params, self.inputs)
        derivatives *= self.root_weights[:, None]
        return (self.y - values) * self.root_weights, derivatives

    def rss(self, residuals: Floats) -> Floats:
        return self.pure_error + np.vecdot(residuals, residuals)
