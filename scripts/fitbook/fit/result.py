"""What every family gives back. Screening, checks, bands and inverse prediction are written once against this."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Mask, Response
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.fit.sample import Sample
from fitbook.load.frame import Frame
from fitbook.numerics.least_squares import is_inestimable, triangle
from fitbook.words import count

Link = Literal["identity", "logit", "log"]
FULL_LEVERAGE = 1 - 1e-9


class Model(Protocol):
    def bind(self, frame: Frame) -> Response:
        """From parameters to the prediction at these rows, on the link scale, and its gradient."""


@dataclass
class Fit:
    """`params` are the well-conditioned parameters that were solved for; `estimates` are the user's."""

    sample: Sample
    model: Model
    params: Floats
    inverse_root: Floats  # times its transpose: the inverse of J'WJ
    null_space: Floats  # directions in params about which the data say nothing
    terms: list[str]
    estimates: Floats
    to_terms: Floats  # the derivative of estimates by params
    fitted: Floats
    residuals: Floats
    rank: int
    link: Link = "identity"
    scale: float = np.nan  # the residual SD, or the square root of the dispersion
    root: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # times its transpose: the covariance of params
    flags: dict[str, str] = field(default_factory=dict)  # by term: aliased, or at_bound

    @property
    def spec(self) -> ModelSpec:
        return self.sample.spec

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
        """Infinite where the dispersion is known, which turns t into z."""
        return np.inf if self.spec.has_known_scale else self.df_residual

    @property
    def variance(self) -> Floats | float:
        return link_slope(self.link, self.fitted)

    @cached_property
    def pearson(self) -> Floats:
        return self.residuals * np.sqrt(self.sample.weights / np.maximum(self.variance, 1e-300))

    @cached_property
    def whitened(self) -> Floats:
        """Residuals of equal variance: weighted for least squares, deviance residuals for counts."""
        if self.link == "identity":
            return self.pearson
        return np.sign(self.residuals) * np.sqrt(unit_deviance(self.link, self.sample, self.fitted))

    @cached_property
    def deviance(self) -> float:
        return float(np.sum(self.whitened**2))

    @cached_property
    def exact(self) -> bool:
        """Whether the residuals are only rounding error."""
        y = self.sample.y
        noise = max(4e-16 * np.abs(y).max(), 1e-11 * np.ptp(y))
        return bool(np.sqrt(np.mean(self.residuals**2)) <= noise)

    def basis(self) -> Floats:
        """Orthonormal columns that span the weighted design matrix or Jacobian."""
        basis = self.model.bind(self.frame)(self.params)[1] @ self.inverse_root
        basis *= np.sqrt(self.sample.weights * self.variance)[:, None]
        return basis

    @cached_property
    def leverage(self) -> Floats:
        basis = self.basis()
        leverage = np.einsum("ij,ij->i", basis, basis)
        return np.where(leverage > FULL_LEVERAGE, 1.0, leverage)

    def is_inestimable(self, gradient: Floats) -> Mask:
        return is_inestimable(gradient, self.null_space)

    def std_errors(self, gradient: Floats) -> Floats:
        """Of the functions of params that have these gradients, one to a row."""
        spread = gradient @ self.root
        errors = np.sqrt(np.einsum("...j,...j", spread, spread))
        return np.where(self.is_inestimable(gradient), np.nan, errors) if self.null_space.size else errors

    def critical(self, level: float) -> float:
        return float(special.stdtrit(self.df_tests, (1 + level) / 2))

    def p_values(self, statistics: Floats) -> Floats:
        return 2 * special.stdtr(self.df_tests, -np.abs(statistics))


def inverse_link(link: Link, values: Floats) -> Floats:
    return values if link == "identity" else special.expit(values) if link == "logit" else np.exp(values)


def link_slope(link: Link, mean: Floats) -> Floats | float:
    """The derivative of the mean by the linear predictor. For these links it is also the variance function."""
    return 1.0 if link == "identity" else mean * (1 - mean) if link == "logit" else mean


def unit_deviance(link: Link, sample: Sample, mean: Floats) -> Floats:
    y = sample.y
    gap = special.kl_div(y, mean) + (special.kl_div(1 - y, 1 - mean) if link == "logit" else 0)
    return 2 * sample.weights * np.maximum(gap, 0)


def require_rows(rows: int, parameters: int, what: str = "The model") -> None:
    if rows <= parameters:
        raise FitError(
            f"{what} has {count(parameters, 'parameter')} and {count(rows, 'usable row')}, which leaves no residual "
            "degrees of freedom. Fit fewer parameters, or add data."
        )


def with_errors(fit: Fit, scale: float | None = None, error_scale: float | None = None) -> Fit:
    """Set the residual scale, by default from the Pearson residuals, and the covariance that `errors` asks for."""
    fit.scale = float(np.sqrt(np.sum(fit.pearson**2) / fit.df_residual)) if scale is None else scale
    fit.root = fit.inverse_root * (fit.scale if error_scale is None else error_scale)
    if fit.spec.errors == "HC3":
        basis, alone = fit.basis(), fit.leverage == 1
        inflated = np.where(alone, 0, fit.pearson / (1 - fit.leverage))
        fit.root = fit.inverse_root @ triangle(basis * inflated[:, None]).T
        # A row of leverage 1 has no residual from which to estimate its variance.
        unknown = fit.inverse_root @ basis[alone].T
        fit.null_space = np.hstack([fit.null_space, unknown / np.linalg.norm(unknown, axis=0)])
    return fit
