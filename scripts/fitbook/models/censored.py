"""A linear model's fit where some responses are only bounds. A bound's residual is its expected error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import deparse, names
from fitbook.load.bounds import bound_sides
from fitbook.models.correlated import Ordinary
from fitbook.models.design import Design
from fitbook.models.distributions import Normal
from fitbook.models.fit import Fit
from fitbook.models.sample import Sample, refuse
from fitbook.models.terms import unseen_directions
from fitbook.numerics.censored import Censored, CensoredProfile, expected_errors, fit_censored
from fitbook.numerics.gls import Unexplained
from fitbook.numerics.least_squares import triangle
from fitbook.words import count

_CERTAIN = 1e-7  # a bound with less of a row's information is met whatever the parameters nearby
_NO_SCATTER = 1e-9  # of the SD about the ordinary fit
_LEAST_INFORMATION = 1e-14


def response_sides(sample: Sample) -> Integers:
    """A bound passes through the response's transformation, which may turn it round, as 1 / y does."""
    frame = sample.frame
    below, above = np.zeros((2, len(frame)), bool)
    for name in names(sample.response):
        own = bound_sides(frame, name)
        values = frame.numbers(name)
        step = 1e-6 * np.where(values == 0, 1, np.abs(values))
        rise = Evaluator(frame, {name: values + step})(sample.response) - Evaluator(frame)(sample.response)
        refuse(frame, (own != 0) & ~(np.abs(rise) > 0), sample.response, "the response does not move with this bound")
        below |= own * rise < 0
        above |= own * rise > 0
    refuse(frame, below & above, sample.response, f"the bounds in {deparse(sample.spec.response)} point both ways")
    return above.astype(int) - below


@dataclass(frozen=True)
class CensoredNormal(Normal):
    sigma: float
    name = "censored normal"
    censored = True

    def cdf(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        """The two ends of the share of the distribution in which each row's true value lies."""
        share = scipy.special.ndtr((sample.y - mean) * np.sqrt(sample.weights) / self.sigma)
        sides = response_sides(sample)
        return np.where(sides < 0, 0, share), np.where(sides > 0, 1, share)

    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        """As an instrument with the same limits would report them."""
        sides = response_sides(sample)
        low = sample.y[sides < 0].min() if (sides < 0).any() else -np.inf
        high = sample.y[sides > 0].max() if (sides > 0).any() else np.inf
        return np.clip(super().draw(random, sample, mean, scale, times), low, high)


def _informed(basis: Floats, information: Floats) -> tuple[Floats, Floats]:
    """With sigma held: the inverse root of the information, and the leverages."""
    rows = basis * np.sqrt(np.maximum(information, _LEAST_INFORMATION))[:, None]
    inverse_root = np.linalg.inv(triangle(rows))
    return inverse_root, np.sum((rows @ inverse_root) ** 2, axis=1)


def _has_scatter(basis: Floats, y: Floats, sides: Integers) -> bool:
    """Whether the measured rows alone leave a residual. Without one, the likelihood can rise as sigma falls to 0."""
    measured = sides == 0
    residuals = y[measured] - basis[measured] @ np.linalg.lstsq(basis[measured], y[measured], _NO_SCATTER)[0]
    return bool(np.linalg.norm(residuals) > _NO_SCATTER * np.linalg.norm(y))


@dataclass(kw_only=True)
class CensoredFit(Fit[Design]):
    ordinary: Ordinary
    best: Censored

    @property
    def df_tests(self) -> float:
        return np.inf

    @cached_property
    def sides(self) -> Integers:
        return response_sides(self.sample)

    @cached_property
    def deviance(self) -> float:
        """The expected sum of squared errors."""
        return self.n * self.scale**2

    @cached_property
    def log_likelihood(self) -> float:
        return self.best.log_likelihood + float(np.log(self.sample.weights[self.sides == 0]).sum()) / 2

    @cached_property
    def leverage(self) -> Floats:
        return self.snapped(_informed(self.ordinary.basis, expected_errors(self.best.z, self.sides)[1])[1])

    def basis(self) -> Floats:
        return self.ordinary.basis

    def without(self, rows: list[int]) -> Unexplained:
        """Sigma is estimated again, since what a bound says depends on it."""
        kept = np.delete(np.arange(self.n), rows)
        basis = scipy.linalg.orth(self.ordinary.basis[kept], _NO_SCATTER)
        arrays = basis, self.ordinary.residuals[kept], self.sides[kept]
        residuals, leverage = np.zeros((2, self.n))
        if not _has_scatter(*arrays):
            return Unexplained(residuals, leverage, 0)
        found = fit_censored(*arrays)
        errors, information = expected_errors(found.z, self.sides[kept])
        residuals[kept] = errors * found.sigma
        leverage[kept] = _informed(basis, information)[1]
        return Unexplained(residuals, leverage, len(kept) * found.sigma**2)

    @property
    def df_screening(self) -> int:
        """Bounds say little of sigma."""
        return int(np.sum(self.sides == 0)) - self.rank

    @property
    def profile(self) -> CensoredProfile:
        """Its coefficients are the steps from the ordinary fit, along the basis."""
        return CensoredProfile(self.ordinary.basis, self.ordinary.residuals, self.sides, self.best)


def likelihood_ratio(fit: CensoredFit, matrix: Floats) -> float:
    """Times sigma squared, so that it is in the units of a sum of squares."""
    root_weights = np.sqrt(fit.sample.weights)
    y = (fit.sample.y - fit.model.offset(fit.frame)) * root_weights
    restricted = fit_censored(np.linalg.qr(matrix * root_weights[:, None])[0], y, fit.sides)
    return 2 * (fit.best.log_likelihood - restricted.log_likelihood) * fit.scale**2


def fit_with_bounds(sample: Sample) -> CensoredFit:
    sides = response_sides(sample)
    if sides.all():
        raise FitError("Every value of the response is only a bound, so there is nothing to estimate.")
    ordinary = Ordinary.of(sample)
    if not _has_scatter(ordinary.basis, ordinary.residuals, sides):
        raise FitError(
            f"The model fits the {count(int(np.sum(sides == 0)), 'measured value')} exactly, and the other rows are "
            "only bounds, so the scatter cannot be estimated. Fit fewer terms, or add data."
        )
    best = fit_censored(ordinary.basis, ordinary.residuals, sides)
    errors, information = expected_errors(best.z, sides)
    fields = ordinary.moved(best.coefficients, _informed(ordinary.basis, information)[0])
    fit = CensoredFit(**fields, ordinary=ordinary, best=best)
    fit.residuals = errors * best.sigma / np.sqrt(sample.weights)
    fit.distribution = CensoredNormal(best.sigma)
    fit.scale = best.sigma
    fit.root = ordinary.solved.inverse_root @ best.root
    fit.runaway = unseen_directions(ordinary.design.matrix(sample.frame), information < _CERTAIN, ordinary.solved)
    return fit
