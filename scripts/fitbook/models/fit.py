"""What every family gives back. Screening, checks, bands and inverse prediction are written once against this."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers, Mask, Response
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.equation import Equation
from fitbook.expressions.nodes import Node
from fitbook.load.frame import Frame
from fitbook.models.distributions import Distribution, Normal
from fitbook.models.family import Family
from fitbook.models.links import Identity, Link
from fitbook.models.sample import Sample, weighted
from fitbook.numerics.blocks import multiply_in_place
from fitbook.numerics.least_squares import is_inestimable, triangle
from fitbook.numerics.squares import Function
from fitbook.numerics.tails import t_quantile
from fitbook.words import count

FULL_LEVERAGE = 1 - 1e-9
_ROWS_TO_TELL = 2_000
_ROUNDING = 4e-16  # of the largest response
_SOLVER_ROUNDING = 1e-11  # of the responses' range


class Model(Protocol):
    """From parameters and rows to predictions. It remembers what it learnt from the fitted rows."""

    @property
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        """Of each factor."""

    @property
    def term_parts(self) -> Mapping[str, tuple[Node, ...]]:
        """What each coefficient multiplies, if the model is a sum of such products."""

    @property
    def form(self) -> Hashable:
        """Only models of one form can be nested."""

    @property
    def bounds(self) -> tuple[Floats | float, Floats | float]: ...

    def bind(self, frame: Frame, averaged: Collection[str] = ()) -> Response:
        """From parameters to the prediction at these rows, on the link scale, and its gradient.

        The levels of the `averaged` factors count equally in every row.
        """

    def has_effect_of(self, name: str) -> bool:
        """Whether a predictor is more than an offset."""

    @property
    def cells(self) -> Collection[Collection[str]]:
        """The sets of factors whose combinations of levels have parameters of their own."""

    def offset(self, frame: Frame) -> Floats | float:
        """The part of the prediction that no parameter touches."""

    def contains(self, fit: Fit[Self], smaller: Fit[Self]) -> bool:
        """Whether the other model, of the same form and rows, is a special case of this one."""

    def to_estimates(self, params: Floats) -> Floats:
        """The derivative of the user's parameters by `params`, as if none were aliased."""

    def equation(self, estimates: Sequence[float], resolutions: Sequence[float], exact: bool) -> Equation:
        """The right-hand side, with each estimate rounded to its resolution."""


M = TypeVar("M", bound=Model, covariant=True)


class Auxiliary(NamedTuple):
    """A further parameter of the distribution, reported as a quantity."""

    name: str
    estimate: float
    std_error: float
    correlation: bool = False  # it lies between -1 and 1; any other is positive


class Uncertainty(NamedTuple):
    """Of functions of the parameters."""

    error: Floats
    df: Floats | float  # infinite where the scale is known, which turns t into z

    def margin(self, level: float) -> Floats:
        return scipy.special.stdtrit(self.df, (1 + level) / 2) * self.error


def _linear(params: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    columns = inputs[1:].swapaxes(0, 1).copy()
    return inputs[0] + (params[:, None] @ columns)[:, 0], columns


@dataclass
class Fit(Generic[M]):
    """`params` are the well-conditioned parameters that were solved for; `estimates` are the user's."""

    sample: Sample
    model: M
    params: Floats
    inverse_root: Floats  # times its transpose: the inverse of J'WJ
    null_space: Floats  # directions in params about which the data say nothing
    terms: list[str]
    estimates: Floats
    to_terms: Floats  # the derivative of estimates by params
    fitted: Floats
    residuals: Floats
    rank: int
    distribution: Distribution = field(default_factory=Normal)
    link: Link = field(default_factory=Identity)
    scale: float = np.nan  # the residual SD, or the square root of the dispersion
    root: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # times its transpose: the covariance of params
    aliased: list[str] = field(default_factory=list)  # terms that repeat earlier ones
    runaway: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # directions in which params run to infinity
    at_bound: list[str] = field(default_factory=list)
    auxiliary: list[Auxiliary] = field(default_factory=list)

    @property
    def spec(self) -> ModelSpec:
        return self.sample.spec

    @property
    def family(self) -> Family:
        return self.sample.family

    @property
    def frame(self) -> Frame:
        return self.sample.frame

    @property
    def n(self) -> int:
        return len(self.fitted)

    @property
    def df_residual(self) -> int:
        return self.n - self.rank

    @property
    def df_tests(self) -> float:
        return np.inf if self.distribution.known_scale else self.df_residual

    def joint_df(self, rows: Floats) -> float:
        """The denominator df for the test of these functions of params together."""
        return self.df_tests

    @property
    def df_screening(self) -> int:
        """Of the scale against which a row is judged."""
        return self.df_residual

    @property
    def parameter_count(self) -> int:
        return self.rank + self.distribution.extra_parameters

    @property
    def restricted(self) -> bool:
        """Whether its likelihood is REML's, which cannot compare two sets of terms."""
        return False

    def for_ranking(self) -> Fit[Any]:
        """The same model with a likelihood that can."""
        return self

    def fields(self) -> dict[str, Any]:
        """From which to make a more particular kind of fit."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def population(self) -> Floats:
        """The fitted values without any random effects."""
        return self.fitted

    @property
    def sides(self) -> Integers | None:
        """If the response can be a bound: -1 where the true value lies below it, 1 above it, and else 0."""
        return None

    @property
    def numeric_predictors(self) -> list[str]:
        return [name for name in self.spec.predictors if name not in self.model.levels]

    @property
    def is_rate(self) -> bool:
        """Whether its offset is the logarithm of an exposure, for each unit of which the means are given."""
        return self.link.is_log and bool(np.any(self.model.offset(self.frame)))

    @property
    def _precision(self) -> Floats:
        return self.sample.weights / np.maximum(self.distribution.variance(self.fitted), 1e-300)

    @property
    def root_weights(self) -> Floats:
        """The square roots of the working weights, which whiten the rows of the Jacobian."""
        return np.sqrt(self._precision) * self.link.slope(self.fitted)

    @cached_property
    def pearson(self) -> Floats:
        return weighted(self.residuals, self._precision)

    @property
    def uncorrelated(self) -> Floats:
        """Pearson's residuals, without any likeness of neighbours that the model knows of."""
        return self.pearson

    @property
    def independent_share(self) -> float:
        """Of the residual df, the share that random effects have not used up."""
        return 1.0

    @cached_property
    def whitened(self) -> Floats:
        """Residuals of equal variance: weighted for least squares, deviance residuals for counts."""
        return self.distribution.deviance_residuals(self.sample, self.fitted, self.residuals)

    @cached_property
    def deviance(self) -> float:
        return float(np.sum(self.whitened**2))

    @cached_property
    def exact(self) -> bool:
        """Whether the residuals are only rounding error."""
        return bool(is_exact(self.sample.y, self.residuals))

    @property
    def untestable(self) -> bool:
        """Whether the scale is estimated from mere rounding error."""
        return self.exact and not self.distribution.known_scale

    @cached_property
    def log_likelihood(self) -> float:
        return np.nan if self.untestable else self.distribution.log_likelihood(self.sample, self.fitted, self.deviance)

    def basis(self) -> Floats:
        """Orthonormal columns that span the weighted design matrix or Jacobian. They are the caller's to change."""
        basis = multiply_in_place(self.model.bind(self.frame)(self.params)[1], self.inverse_root)
        basis *= self.root_weights[:, None]
        return basis

    def as_curves(self, fits: Sequence[Fit[Any]]) -> tuple[Function, Floats]:
        """Alike fits as one function of their parameters, and its inputs. Here those are the offset and the design."""
        at_zero = (fit.model.bind(fit.frame)(np.zeros(len(fit.params))) for fit in fits)
        return _linear, np.stack([np.vstack([offset, matrix.T]) for offset, matrix in at_zero], axis=1)

    def largest_derivatives(self) -> Floats:
        """For each estimate: the most that a fitted value moves with it, among enough rows to tell."""
        step = math.ceil(self.n / _ROWS_TO_TELL)
        rows = self.frame if step == 1 else self.frame.take(np.arange(0, self.n, step))
        gradient = self.model.bind(rows)(self.params)[1]
        return np.abs(gradient @ np.linalg.inv(self.model.to_estimates(self.params))).max(axis=0)

    @cached_property
    def leverage(self) -> Floats:
        basis = self.basis()
        return self.snapped(np.einsum("ij,ij->i", basis, basis))

    @staticmethod
    def snapped(leverage: Floats) -> Floats:
        return np.where(leverage > FULL_LEVERAGE, 1.0, leverage)

    @property
    def fixed_leverage(self) -> Floats:
        """The leverage on the estimates alone, apart from that on a row's own random effects."""
        return self.leverage

    def is_inestimable(self, gradient: Floats) -> Mask:
        return is_inestimable(gradient, self.null_space)

    def is_aliased(self, gradient: Floats) -> Mask:
        """Whether a function lies off the data's own plane, and so has no unique value."""
        return is_inestimable(gradient, self.null_space[:, : len(self.aliased)])

    def runs_off(self, gradient: Floats) -> Mask:
        return is_inestimable(gradient, self.runaway) if self.runaway.size else np.zeros(gradient.shape[:-1], bool)

    def uncertainty(self, gradient: Floats) -> Uncertainty:
        """Of the functions of params that have these gradients, one to a row."""
        spread = gradient @ self.root
        errors = np.hypot.reduce(spread, axis=-1, initial=0)  # the squares could overflow, or vanish
        if self.null_space.size:
            errors = np.where(self.is_inestimable(gradient), np.nan, errors)
        if self.runaway.size:
            errors = np.where(self.runs_off(gradient), np.nan, errors)
        return Uncertainty(errors, self.df_tests)

    def new_row_uncertainty(self, frame: Frame, gradient: Floats, weights: Floats) -> Uncertainty:
        """Of a further reading at each of these rows, whose predictions have these gradients."""
        of_fit = self.uncertainty(gradient)
        return of_fit._replace(error=np.sqrt(of_fit.error**2 + self.scale**2 / weights))

    def own_limits(self, level: float) -> Floats | None:
        """The estimates' lower and upper limits as two rows, if the method has its own in place of standard errors."""
        return None

    def critical(self, level: float) -> float:
        return t_quantile(self.df_tests, (1 + level) / 2)


def is_exact(y: Floats, residuals: Floats) -> Any:
    """For one fit or a stack: whether the residuals are only rounding error."""
    lowest, highest = y.min(axis=-1), y.max(axis=-1)
    noise = np.maximum(_ROUNDING * np.maximum(highest, -lowest), _SOLVER_ROUNDING * (highest - lowest))
    return np.sqrt(np.vecdot(residuals, residuals) / y.shape[-1]) <= noise


def require_rows(rows: int, parameters: int, what: str = "The model") -> None:
    if rows <= parameters:
        raise FitError(
            f"{what} has {count(parameters, 'parameter')} and {count(rows, 'usable row')}, which leaves no residual "
            "degrees of freedom. Fit fewer parameters, or add data."
        )


def with_errors(fit: Fit[M], scale: float | None = None, error_scale: float | None = None) -> Fit[M]:
    """Set the residual scale, by default from the Pearson residuals, and the covariance that `errors` asks for."""
    if scale is None:
        scale = 1.0 if fit.distribution.known_scale else float(np.sqrt(np.sum(fit.pearson**2) / fit.df_residual))
    fit.scale = scale
    fit.root = fit.inverse_root * (scale if error_scale is None else error_scale)
    if fit.spec.errors == "HC3":
        alone = fit.leverage == 1
        basis = fit.basis()
        inflated = np.where(alone, 0, fit.pearson / (1 - fit.leverage))
        # A row of leverage 1 has no residual from which to estimate its variance.
        unknown = fit.inverse_root @ basis[alone].T
        basis *= inflated[:, None]
        fit.root = fit.inverse_root @ triangle(basis).T
        fit.null_space = np.hstack([fit.null_space, unknown / np.linalg.norm(unknown, axis=0)])
    return fit
