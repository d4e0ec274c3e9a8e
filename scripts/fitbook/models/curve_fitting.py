"""Fit a stack of curves, each alone or jointly for several groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.models.curve import Curve
from fitbook.models.curve_optima import CurveSample, optima
from fitbook.models.fit import Fit, is_exact, require_rows, with_errors
from fitbook.models.sample import Sample
from fitbook.models.shape import Shape
from fitbook.numerics.squares import Function
from fitbook.stacks import attempt, each_on_its_own, in_stacks, stacked, succeeded
from fitbook.words import listing, quote

ShapeMaker = Callable[[ModelSpec], Shape]

_NO_EFFECT = 1e-150  # a column of the Jacobian this short is zero
_SINGULAR = 1e-10  # of the largest singular value
_RIDGE = 1e-3  # likewise. Off a ridge, what is left to gain comes from a kink in the formula
_STILL_FALLING = 1e-6  # of the RSS: what a further step promises
_INVOLVED = 1e-3  # a parameter's part in a direction that the data cannot see
_NO_VALUE = "The curve has no finite value on some rows at its start values. Change start, fixed or bounds."


@dataclass
class CurveFit(Fit[Curve]):
    """It keeps what was computed for its whole stack."""

    inputs: Floats = field(kw_only=True)
    orthonormal: Floats = field(kw_only=True)
    sensitivities: Floats = field(kw_only=True)  # for each parameter, the length of its column in the weighted Jacobian
    steepest: Floats = field(kw_only=True)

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


def _learnt(curve: Curve, sample: Sample) -> Curve:
    shape = curve.shape.learn(sample.frame)
    for name in sample.spec.predictors:
        if name != sample.spec.compare_by:
            sample.frame.numbers(name)  # names any cell that is no number
    return curve if shape is curve.shape else replace(curve, shape=shape)


def build_curve(shape: ShapeMaker, sample: Sample) -> Curve:
    return _learnt(Curve(shape(sample.spec), sample.spec), sample)


def _checked(curve: Curve, sample: Sample) -> CurveSample:
    """Raises unless the sample can determine one such curve."""
    inputs = curve.inputs(sample.frame)
    curve.shape.check(sample, inputs)
    if not curve.shape.from_user and (distinct := len(set(inputs[0].tolist()))) < curve.size:
        raise FitError(
            f"{sample.spec.family} has {curve.size} parameters here, but the predictor has only {distinct} "
            "distinct values. Fix a parameter, as in fixed: {c: 0}, or choose a smaller family."
        )
    require_rows(len(sample.y) + bool(sample.spec.compare_by), curve.size)
    return CurveSample(sample, curve, inputs)


def _single_optima(samples: list[CurveSample]) -> list[Optimum]:
    return list(map(Optimum, samples, optima(samples)))


def _joint_optimum(single: Curve, sample: Sample, by: str) -> Optimum:
    codes, levels = sample.frame.factor(by)
    if not 2 <= len(levels) <= limits.COMPARED_LEVELS:
        raise FitError(f"compare_by needs 2 to {limits.COMPARED_LEVELS} levels, but {quote(by)} has {len(levels):,}.")
    groups = []
    for code, level in enumerate(levels):
        try:
            groups.append(_checked(single, sample.take(codes == code)))
        except FitError as error:
            raise FitError(f"For {by} {quote(level)}: {error}") from None
    by_group = optima(groups)
    for level, params in zip(levels, by_group):
        if np.isnan(params).any():
            raise FitError(f"For {by} {quote(level)}: {_NO_VALUE}")
    joint = replace(single, by=by, groups=levels)
    require_rows(len(sample.y), joint.size)
    params = joint.pack([single.values(own) for own in by_group])
    return Optimum(CurveSample(sample, joint, joint.inputs(sample.frame)), params)


def fit_curves(shape: ShapeMaker, samples: Sequence[Sample]) -> list[Fit[Curve] | Exception]:
    spec = samples[0].spec
    curve = Curve(shape(spec), spec)
    found: list[Optimum | Exception]
    if by := spec.compare_by:
        found = [attempt(lambda sample: _joint_optimum(_learnt(curve, sample), sample, by), each) for each in samples]
    else:
        checked = [attempt(lambda sample: _checked(_learnt(curve, sample), sample), each) for each in samples]
        found = each_on_its_own(_single_optima, checked)
    return each_on_its_own(fits_at, found)


def fit_curve(shape: ShapeMaker, sample: Sample) -> Fit[Curve]:
    return succeeded(fit_curves(shape, [sample])[0])


def fits_at(found: list[Optimum]) -> list[Fit[Curve] | Exception]:
    return in_stacks(_alike_fits, found, lambda each: (each.of.inputs.shape, each.of.curve.layout))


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


def _alike_fits(found: list[Optimum]) -> list[Fit[Curve] | Exception]:
    """The Fit at each optimum. A parameter at a bound counts as known, for the others' standard errors."""
    curve = found[0].of.curve
    params = stacked([each.params for each in found])
    y = stacked([each.of.sample.y for each in found])
    root_weights = np.sqrt(stacked([each.of.sample.weights for each in found]))
    fitted, derivatives = curve.evaluate(params, stacked([each.of.inputs for each in found]).swapaxes(0, 1))
    residuals = y - fitted
    pearson = residuals * root_weights
    deviances = np.vecdot(pearson, pearson).tolist()
    exact = is_exact(y, residuals).tolist()
    estimates = curve.estimates(params)
    to_terms = curve.to_estimates(params)
    steepest = np.abs(derivatives).max(axis=2) / to_terms.diagonal(axis1=1, axis2=2)
    free = (curve.bounds[0] < params) & (params < curve.bounds[1])
    lengths, left, singular, right, seen = _decompose(derivatives * root_weights[:, None], free)
    scales = np.where(lengths < _NO_EFFECT, 1, lengths)[..., None]
    inverse_roots = right * free[..., None] / scales / singular[:, None]
    leverages = Fit.snapped(np.vecdot(left, left * seen[:, None]))
    ranks = seen.sum(axis=1).tolist()
    free_counts = free.sum(axis=1).tolist()
    has_value = ~np.isnan(params).any(axis=1)
    is_finite = np.isfinite(lengths.sum(axis=1))
    df_residual = y.shape[1] - curve.size
    none = np.zeros((curve.size, 0))

    def fit_of(index: int) -> Fit[Curve]:
        if not has_value[index]:
            raise FitError(_NO_VALUE)
        if not is_finite[index]:
            raise FitError("The fit ran off to values too large to represent. Give bounds, or choose another family.")
        sample, own, inputs = found[index].of
        rank = ranks[index]
        fit = CurveFit(
            sample=sample,
            model=own,
            params=params[index],
            inverse_root=inverse_roots[index, :, :rank],
            null_space=none,
            terms=own.terms,
            estimates=estimates[index],
            to_terms=to_terms[index],
            fitted=fitted[index],
            residuals=residuals[index],
            rank=own.size,
            runaway=none,
            inputs=inputs,
            orthonormal=left[index, :, :rank],
            sensitivities=lengths[index],
            steepest=steepest[index],
        )
        fit.pearson = fit.whitened = pearson[index]
        fit.deviance = deviances[index]
        fit.exact = exact[index]
        fit.leverage = leverages[index]
        if free_counts[index] < own.size:
            fit.at_bound = [term for term, moves in zip(own.terms, free[index]) if not moves]
        null_space = _null_space(right[index], seen[index], free[index]) if rank < free_counts[index] else none
        if own.shape.from_user:
            _refuse_undetermined(fit, null_space, singular[index, :rank])
        if null_space.size:
            null_space = null_space / scales[index]
            fit.null_space = null_space / np.linalg.norm(null_space, axis=0)
        return with_errors(fit, (fit.deviance / df_residual) ** 0.5)

    return [attempt(fit_of, index) for index in range(len(found))]
