"""From a stack of curves' optima to their fits: residuals, leverages and covariances."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.errors import FitError
from fitbook.models.curve import Curve
from fitbook.models.curve_optima import CurveSample
from fitbook.models.fit import Fit, is_exact, with_errors
from fitbook.numerics.squares import Function
from fitbook.stacks import attempt, in_stacks, stacked
from fitbook.words import listing

_NO_EFFECT = 1e-150  # a column of the Jacobian this short is zero
_SINGULAR = 1e-10  # of the largest singular value
_RIDGE = 1e-3  # likewise. Off a ridge, what is left to gain comes from a kink in the formula
_STILL_FALLING = 1e-6  # of the RSS: what a further step promises
_INVOLVED = 1e-3  # a parameter's part in a direction that the data cannot see
NO_VALUE = "The curve has no finite value on some rows at its start values. Change start, fixed or bounds."


@dataclass
class CurveFit(Fit[Curve]):
    """It keeps what was computed for its whole stack."""

    inputs: Floats = field(kw_only=True)
    orthonormal: Floats = field(kw_only=True)
    sensitivities: Floats = field(kw_only=True)  # for each parameter, the length of its column in the weighted Jacobian
    steepest: Floats = field(kw_only=True)  # for each estimate, its largest derivative

    def basis(self) -> Floats:
        return self.orthonormal.copy()

    def as_curves(self, fits: Sequence[Fit[Any]]) -> tuple[Function, Floats]:
        return self.model.evaluate, np.stack([cast(CurveFit, fit).inputs for fit in fits], axis=1)

    def largest_derivatives(self) -> Floats:
        return self.steepest

    @property
    def curve_sample(self) -> CurveSample:
        return CurveSample(self.sample, self.model, self.inputs)


class Optimum(NamedTuple):
    of: CurveSample
    params: Floats


class _Decomposition(NamedTuple):
    """The singular value decompositions of a stack of weighted Jacobians, with their columns scaled alike."""

    lengths: Floats  # of the columns
    left: Floats
    singular: Floats
    right: Floats  # as columns
    seen: Mask  # the directions that the data determine


def _decompose(derivatives: Floats, free: Mask) -> _Decomposition:
    lengths = np.sqrt(np.vecdot(derivatives, derivatives))
    usable = free & (lengths >= _NO_EFFECT) & np.isfinite(lengths).all(axis=1, keepdims=True)
    scaled = np.where(usable[..., None], derivatives / lengths[..., None], 0)
    left, singular, right = np.linalg.svd(scaled.mT, full_matrices=False)
    return _Decomposition(lengths, left, singular, right.mT, singular > _SINGULAR * singular[:, :1])


def _null_space(right: Floats, seen: Mask, free: Mask) -> Floats:
    """Unit directions among the free parameters that one fit's data do not determine."""
    directions = np.zeros((len(free), free.sum() - seen.sum()))
    directions[free] = np.linalg.svd(right[free][:, seen])[0][:, seen.sum() :]
    return directions


def _refuse_undetermined(fit: CurveFit, null_space: Floats, singular: Floats) -> None:
    """A user's formula can have parameters that no data determine, and a user's start can lead nowhere."""
    if null_space.size:
        tangled = [term for term, part in zip(fit.terms, np.abs(null_space).max(axis=1)) if part > _INVOLVED]
        raise FitError(
            f"The data do not determine {listing(tangled)} from this start. Change start, or fix a parameter."
        )
    # The share of the RSS that a Gauss-Newton step promises to remove: the relative offset of Bates and Watts, squared.
    promise = 0 if fit.exact else np.sum((fit.pearson @ fit.orthonormal) ** 2) / fit.deviance
    if singular.min(initial=1) < _RIDGE * singular.max(initial=0) and promise > _STILL_FALLING:
        raise FitError(
            "The fit did not converge from this start: it ran off along a ridge. Give start values nearer the answer, "
            "or bounds. If no start helps, these data do not determine every parameter, and one must be fixed."
        )


class _AtOptima:
    """Curves with equally many rows. A parameter at a bound counts as known, for the others' standard errors."""

    def __init__(self, found: list[Optimum]) -> None:
        curve = found[0].of.curve
        y = stacked([each.of.sample.y for each in found])
        root_weights = np.sqrt(stacked([each.of.sample.weights for each in found]))
        inputs = stacked([each.of.inputs for each in found]).swapaxes(0, 1)
        self.params = stacked([each.params for each in found])
        self.estimates = curve.estimates(self.params)
        self.to_terms = curve.to_estimates(self.params)
        self.fitted, derivatives = curve.evaluate(self.params, inputs)
        self.steepest = np.abs(derivatives).max(axis=2) / self.to_terms.diagonal(axis1=1, axis2=2)
        self.residuals = y - self.fitted
        self.pearson = self.residuals * root_weights
        self.deviances = np.vecdot(self.pearson, self.pearson).tolist()
        self.exact = is_exact(y, self.residuals).tolist()

        self.free = (curve.bounds[0] < self.params) & (self.params < curve.bounds[1])
        self.svd = svd = _decompose(derivatives * root_weights[:, None], self.free)
        self.scales = np.where(svd.lengths < _NO_EFFECT, 1, svd.lengths)[..., None]
        self.inverse_roots = svd.right * self.free[..., None] / self.scales / svd.singular[:, None]
        self.leverages = Fit.snapped(np.vecdot(svd.left, svd.left * svd.seen[:, None]))
        self.ranks = svd.seen.sum(axis=1).tolist()
        self.free_counts = self.free.sum(axis=1).tolist()
        self.has_value = ~np.isnan(self.params.sum(axis=1))
        self.is_finite = np.isfinite(svd.lengths.sum(axis=1))
        self.no_directions: Floats = np.zeros((curve.size, 0))

    def _plain_fit(self, place: int, of: CurveSample) -> CurveFit:
        rank = self.ranks[place]
        fit = CurveFit(
            sample=of.sample,
            model=of.curve,
            params=self.params[place],
            inverse_root=self.inverse_roots[place, :, :rank],
            null_space=self.no_directions,
            terms=of.curve.terms,
            estimates=self.estimates[place],
            to_terms=self.to_terms[place],
            fitted=self.fitted[place],
            residuals=self.residuals[place],
            rank=of.curve.size,
            runaway=self.no_directions,
            inputs=of.inputs,
            orthonormal=self.svd.left[place, :, :rank],
            sensitivities=self.svd.lengths[place],
            steepest=self.steepest[place],
        )
        # A Fit would work these out for itself when first asked.
        fit.pearson = fit.whitened = self.pearson[place]
        fit.deviance = self.deviances[place]
        fit.exact = self.exact[place]
        fit.leverage = self.leverages[place]
        return fit

    def fit(self, place: int, of: CurveSample) -> Fit[Curve]:
        if not self.has_value[place]:
            raise FitError(NO_VALUE)
        if not self.is_finite[place]:
            raise FitError("The fit ran off to values too large to represent. Give bounds, or choose another family.")
        fit = self._plain_fit(place, of)
        if self.free_counts[place] < fit.rank:
            fit.at_bound = [term for term, moves in zip(fit.terms, self.free[place]) if not moves]
        unseen = self.no_directions
        if self.ranks[place] < self.free_counts[place]:
            unseen = _null_space(self.svd.right[place], self.svd.seen[place], self.free[place])
            unscaled = unseen / self.scales[place]
            fit.null_space = unscaled / np.linalg.norm(unscaled, axis=0)
        if of.curve.shape.from_user:
            _refuse_undetermined(fit, unseen, self.svd.singular[place, : self.ranks[place]])
        return with_errors(fit, (fit.deviance / fit.df_residual) ** 0.5)


def _alike_fits(found: list[Optimum]) -> list[Fit[Curve] | Exception]:
    stack = _AtOptima(found)
    return [attempt(stack.fit, place, each.of) for place, each in enumerate(found)]


def fits_at(found: list[Optimum]) -> list[Fit[Curve] | Exception]:
    return in_stacks(_alike_fits, found, lambda each: (each.of.inputs.shape, each.of.curve.layout))
