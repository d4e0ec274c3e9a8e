"""Family linear with `errors: AR1`: a series in which each row's error carries over part of the one before."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.models.correlated import CorrelatedFit, Ordinary
from fitbook.models.family import CheckName, Variant
from fitbook.models.fit import Auxiliary, require_rows
from fitbook.models.kinds import generalized_family
from fitbook.models.sample import Sample
from fitbook.numerics.autoregression import fit_autoregression, innovations, interpolation
from fitbook.numerics.gls import Unexplained, Whitened
from fitbook.numerics.satterthwaite import joint_df


@dataclass(kw_only=True)
class SeriesFit(CorrelatedFit):
    phi: float

    @property
    def parameter_count(self) -> int:
        return self.rank + 2

    def without(self, rows: list[int]) -> Unexplained:
        kept = np.delete(np.arange(self.n), rows)
        found = interpolation(self.ordinary.basis[kept], self.ordinary.residuals[kept], self.phi ** np.diff(kept))
        residuals, leverage = np.zeros((2, self.n))
        residuals[kept] = found.residuals
        leverage[kept] = found.leverage
        return Unexplained(residuals, leverage, found.rss)

    @cached_property
    def whitened(self) -> Floats:
        return self.without([]).residuals

    @cached_property
    def pearson(self) -> Floats:
        return self.whitened

    @cached_property
    def leverage(self) -> Floats:
        return self.snapped(self.without([]).leverage)

    @property
    def uncorrelated(self) -> Floats:
        return innovations(self.residuals * self.root_weights, self.phi)

    def _extended(self, basis: Floats, tested: Floats) -> tuple[Whitened, float]:
        """On n - p df, the test of a smooth bend would take a slow drift of the errors for one."""
        found = fit_autoregression(basis, self.ordinary.residuals)
        return found.whitened, joint_df(tested, found.whitened.covariance, found.changes)

    def for_ranking(self) -> SeriesFit:
        return _solve(self.ordinary, restricted=False)


def _solve(ordinary: Ordinary, restricted: bool) -> SeriesFit:
    phi, gls, error, _ = fit_autoregression(ordinary.basis, ordinary.residuals, restricted)
    fit = SeriesFit(**ordinary.moved(gls.coefficients, gls.inverse_root), ordinary=ordinary, gls=gls, phi=phi)
    fit.auxiliary = [Auxiliary("phi", phi, error * (1 - phi**2), correlation=True)]
    return fit


def _fit(sample: Sample) -> SeriesFit:
    ordinary = Ordinary.of(sample)
    require_rows(len(sample.y), ordinary.basis.shape[1] + 1, "With phi, the model")
    return _solve(ordinary, restricted=True)


def _applies(spec: ModelSpec) -> bool:
    return spec.errors == "AR1"


_BASE = generalized_family(
    "linear with AR1 errors",
    "a linear model with AR(1) errors",
    _fit,
    SeriesFit.without,
    method="generalized least squares, with the correlation of neighbouring rows estimated by REML",
    names={"phi": "Correlation of neighbouring errors"},
)
VARIANT = Variant(
    "linear",
    _applies,
    replace(
        _BASE,
        errors=("AR1",),
        extension=SeriesFit.extension,
        skipped_checks=dict.fromkeys(
            (CheckName.RUNS, CheckName.DURBIN_WATSON), "the model allows for the likeness of neighbouring rows"
        ),
    ),
)
