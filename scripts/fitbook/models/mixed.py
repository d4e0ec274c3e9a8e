"""A linear mixed model's fit. Its residuals are conditional; its parameters and predictions are the population's."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.load.frame import Frame
from fitbook.models.correlated import CorrelatedFit, Ordinary
from fitbook.models.fit import Uncertainty
from fitbook.models.random_design import Component, Grouping, random_design
from fitbook.models.sample import Sample
from fitbook.numerics import satterthwaite
from fitbook.numerics.gls import Unexplained, Whitened
from fitbook.numerics.mixed import MixedProblem, MixedSolution
from fitbook.numerics.random_effects import RandomTerm
from fitbook.words import quote

_NO_SCATTER = 1e-8  # of the SD about the fixed terms
_ABSENT = 1e-7  # the root of a weight with which a row no longer counts, and yet no column loses its last row


@dataclass(kw_only=True)
class MixedFit(CorrelatedFit):
    components: list[Component]
    solution: MixedSolution

    def __post_init__(self) -> None:
        super().__post_init__()
        self.residuals = self.solution.residuals / np.sqrt(self.sample.weights)
        self.fitted = self.sample.y - self.residuals

    @property
    def population(self) -> Floats:
        return self.model.bind(self.frame)(self.params)[0]

    @property
    def groupings(self) -> list[Grouping]:
        return list({each.grouping.name: each.grouping for each in self.components}.values())

    @property
    def parameter_count(self) -> int:
        return self.rank + 1 + len(self.solution.problem.free[0])

    @cached_property
    def leverage(self) -> Floats:
        return self.snapped(self.solution.hat.diagonal)

    @property
    def fixed_leverage(self) -> Floats:
        own = self.solution.hat.last_columns(self.rank)
        return np.where(self.leverage == 1, 1, own / (own + 1 - self.leverage))

    @property
    def independent_share(self) -> float:
        return float(self.n - self.leverage.sum()) / self.df_residual

    @cached_property
    def _covariance(self) -> tuple[Floats, Floats]:
        """Of params, and its changes."""
        to_params = self.ordinary.solved.inverse_root
        return self.root @ self.root.T, to_params @ self.solution.coefficient_changes @ to_params.T

    def uncertainty(self, gradient: Floats) -> Uncertainty:
        errors = super().uncertainty(gradient).error
        return Uncertainty(errors, np.where(errors > 0, satterthwaite.contrast_df(gradient, *self._covariance), np.nan))

    def joint_df(self, rows: Floats) -> float:
        return satterthwaite.joint_df(rows, *self._covariance) if self.restricted else np.inf

    def new_row_uncertainty(self, frame: Frame, gradient: Floats, weights: Floats) -> Uncertainty:
        """Of a row from new levels of every grouping. Unknown if the rows lack a random slope's column."""
        if not all(name in frame.columns for each in self.components for name in each.predictors):
            return Uncertainty(np.full(len(frame), np.nan), np.nan)
        solution = self.solution
        effects = np.hstack([each.columns(frame) for each in self.components])
        of_effects = np.sum(effects @ solution.effects_covariance * effects, axis=1)
        variance = self.uncertainty(gradient).error ** 2 + of_effects + solution.variance / weights
        changes = satterthwaite.quadratic_forms(gradient, self._covariance[1])
        changes += satterthwaite.quadratic_forms(effects, solution.effects_changes)
        changes += solution.variance_changes[:, None] / weights
        return Uncertainty(np.sqrt(variance), satterthwaite.variance_df(variance, changes))

    def without(self, rows: list[int]) -> Unexplained:
        solution = self.solution
        if not rows:
            return Unexplained(solution.residuals, solution.hat.diagonal, solution.hat.rss)
        kept = np.ones(self.n)
        kept[rows] = _ABSENT
        return solution.reweighted(kept)

    def _extended(self, basis: Floats, tested: Floats) -> tuple[Whitened, float]:
        found = MixedProblem(self.solution.problem.terms, basis, self.ordinary.residuals).solve(self.solution.factor)
        return found.whitened, satterthwaite.joint_df(tested, found.whitened.covariance, found.coefficient_changes)

    def for_ranking(self) -> MixedFit:
        return _solve(self.ordinary, self.components, list(self.solution.problem.terms), restricted=False)


def _solve(ordinary: Ordinary, components: list[Component], terms: list[RandomTerm], restricted: bool) -> MixedFit:
    problem = MixedProblem(terms, ordinary.basis, ordinary.residuals, restricted)
    for index in problem.absorbed():
        raise FitError(
            f"The fixed terms already give each level of {quote(components[index].grouping.name)} its own value, "
            "which leaves nothing for its random effect. Keep it in only one of the two places."
        )
    solution = problem.solve()
    if not np.sqrt(solution.variance) > _NO_SCATTER * ordinary.residuals.std():
        raise FitError(
            "The rows of each level agree exactly, so there is no residual variance. "
            "If they are copies of one measurement, keep one row for each, and leave that random effect out."
        )
    if not solution.converged:
        raise FitError("The mixed model did not converge. Fit fewer random effects.")
    gls = solution.whitened
    fields = ordinary.moved(gls.coefficients, gls.inverse_root)
    return MixedFit(**fields, ordinary=ordinary, gls=gls, components=components, solution=solution)


def fit_mixed(sample: Sample) -> MixedFit:
    ordinary = Ordinary.of(sample)
    return _solve(ordinary, *random_design(sample, ordinary.basis.shape[1]), restricted=True)
