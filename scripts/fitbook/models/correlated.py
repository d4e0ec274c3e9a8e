"""Sums of terms whose rows' errors are correlated, fitted by generalized least squares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.models.design import Design
from fitbook.models.fit import Fit
from fitbook.models.sample import Sample
from fitbook.models.terms import build_design, centred_response, terms_fit, weighted_design
from fitbook.numerics.cells import FRatio
from fitbook.numerics.gls import Whitened
from fitbook.numerics.least_squares import Decomposition, solve

_EXACT = 1e-11  # of the response's range


class Ordinary(NamedTuple):
    """The ordinary fit, from which another departs. Its residuals and orthonormal columns are well conditioned."""

    sample: Sample
    design: Design
    solved: Decomposition
    basis: Floats  # these two are weighted
    residuals: Floats
    parts: tuple[Floats, ...]  # whose sum is the parameters

    @classmethod
    def of(cls, sample: Sample) -> Ordinary:
        design = build_design(sample)
        matrix, solved = weighted_design(sample, design)
        y, constant = centred_response(sample, design)
        coefficients, correction, residuals = solve(matrix, y, solved.inverse_root)
        if np.abs(residuals).max() <= _EXACT * np.abs(y).max():
            raise FitError("The formula's terms fit every row exactly, which leaves no scatter to describe.")
        basis = matrix @ solved.inverse_root
        return cls(sample, design, solved, basis, residuals, (constant, coefficients, correction))

    def moved(self, step: Floats, inverse_root: Floats) -> dict[str, Any]:
        """The fields of a Fit whose coefficients of the basis differ by `step`, and have this inverse root."""
        to_params = self.solved.inverse_root
        solved = Decomposition(self.solved.kept, to_params @ inverse_root, self.solved.null)
        residuals = (self.residuals - self.basis @ step) / np.sqrt(self.sample.weights)
        return terms_fit(self.sample, self.design, solved, residuals, *self.parts, to_params @ step).fields()


@dataclass(kw_only=True)
class CorrelatedFit(Fit[Design], ABC):
    ordinary: Ordinary
    gls: Whitened

    def __post_init__(self) -> None:
        self.scale = float(np.sqrt(self.gls.variance))
        self.root = self.inverse_root * self.scale

    @property
    def restricted(self) -> bool:
        return self.gls.restricted

    @property
    def df_tests(self) -> float:
        """A fit by plain maximum likelihood serves only for likelihood ratios."""
        return self.df_residual if self.restricted else np.inf

    @cached_property
    def deviance(self) -> float:
        return float(self.gls.rss)

    @cached_property
    def log_likelihood(self) -> float:
        """The restricted one depends on the scale of the columns, so it is taken to the user's own, as in R."""
        found = (np.log(self.sample.weights).sum() - self.gls.criterion()) / 2
        if self.restricted:
            solved = self.ordinary.solved
            found += np.linalg.slogdet((self.to_terms @ solved.inverse_root)[solved.kept])[1]
        return float(found)

    def basis(self) -> Floats:
        return self.ordinary.basis

    def extension(self, columns: Floats) -> FRatio:
        """Wald's test of further weighted columns, with the variances estimated again beside them."""
        larger = np.linalg.qr(np.column_stack([self.ordinary.basis, columns]))[0]
        count = columns.shape[1]
        gls, df = self._extended(larger, np.eye(larger.shape[1])[-count:])
        explained = np.sum(gls.triangle[-count - 1 : -1, -1] ** 2)
        return FRatio(float(explained / count / gls.variance), count, df)

    @abstractmethod
    def _extended(self, basis: Floats, tested: Floats) -> tuple[Whitened, float]:
        """The fit of these columns, and the denominator df for these contrasts of them."""
