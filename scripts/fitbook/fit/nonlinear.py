"""Fit any curve: dose-response, self-starting or free-form, alone or jointly for several groups."""

from dataclasses import replace

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats
from fitbook.config.families import SELF_STARTING, SIGMOIDS
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.fit.curve import Curve, Shape
from fitbook.fit.freeform import Freeform, SelfStarting
from fitbook.fit.result import Fit, require_rows, with_errors
from fitbook.fit.sample import Sample
from fitbook.fit.sigmoid import Sigmoid
from fitbook.numerics.optimise import Optimum, Problem
from fitbook.words import listing, quote


def _shape(sample: Sample) -> Shape:
    if sample.spec.family in SIGMOIDS:
        return Sigmoid(sample.spec)
    return SelfStarting(sample.spec, sample.frame) if sample.spec.family in SELF_STARTING else Freeform(sample.spec)


def bounds(curve: Curve, spec: ModelSpec) -> tuple[Floats, Floats]:
    pairs = np.array([spec.limits(name) for name in curve.names])
    logged = np.array([name in curve.shape.logged for name in curve.names])
    pairs[logged] = np.log(np.maximum(pairs[logged], 0))
    return pairs[:, 0], pairs[:, 1]


def best_of(curve: Curve, sample: Sample, starts: list[Floats]) -> Optimum:
    problem = Problem(curve.bind(sample.frame), sample.y, sample.weights, *bounds(curve, sample.spec))
    best = min((problem.minimise(start, curve.shape.rough_start) for start in starts), key=lambda optimum: optimum.rss)
    if not np.isfinite(best.rss):
        raise FitError("The curve has no finite value on some rows at its start values. Change start, fixed or bounds.")
    return best


def _fit_one(curve: Curve, sample: Sample) -> Floats:
    starts = curve.shape.starts(sample)
    distinct = len(np.unique(sample.frame.columns[sample.spec.predictors[0]].values)) if sample.spec.predictors else 1
    if sample.spec.family != "nonlinear" and distinct < curve.size:
        raise FitError(
            f"{sample.spec.family} has {curve.size} parameters here, but the predictor has only {distinct} distinct "
            "values. Fix a parameter, as in fixed: {c: 0}, or choose a smaller family."
        )
    require_rows(len(sample.y) + bool(sample.spec.compare_by), curve.size)
    return best_of(curve, sample, [curve.pack([start]) for start in starts]).params


def _fit_levels(single: Curve, sample: Sample, by: str) -> tuple[Curve, Floats]:
    codes, levels = sample.frame.factor(by)
    if not 2 <= len(levels) <= limits.COMPARED_LEVELS:
        raise FitError(f"compare_by needs 2 to {limits.COMPARED_LEVELS} levels, but {quote(by)} has {len(levels):,}.")
    by_level = []
    for code, level in enumerate(levels):
        try:
            by_level.append(single.values(_fit_one(single, sample.take(codes == code))))
        except FitError as error:
            raise FitError(f"For {by} {quote(level)}: {error}") from None
    joint = replace(single, by=by, levels=levels)
    return joint, joint.pack(by_level)


def fit_curve(sample: Sample) -> Fit:
    curve, by = Curve(_shape(sample)), sample.spec.compare_by
    curve, params = _fit_levels(curve, sample, by) if by else (curve, _fit_one(curve, sample))
    require_rows(len(sample.y), curve.size)
    return curve_fit(curve, sample, params)


def curve_fit(curve: Curve, sample: Sample, params: Floats) -> Fit:
    """The Fit at an optimum. A parameter at a bound counts as known, for the others' standard errors."""
    fitted, jacobian = curve.bind(sample.frame)(params)
    lower, upper = bounds(curve, sample.spec)
    free = (lower < params) & (params < upper)
    jacobian *= np.sqrt(sample.weights)[:, None]
    sizes = np.linalg.norm(jacobian, axis=0)
    sizes[sizes < 1e-150] = 1
    if not np.isfinite(sizes).all():
        raise FitError("The fit ran off to values too large to represent. Give bounds, or choose another family.")
    _, singular, directions = np.linalg.svd(jacobian[:, free] / sizes[free], full_matrices=False)
    seen = singular > 1e-10 * singular.max(initial=0)
    vectors = np.zeros((curve.size, len(singular)))
    vectors[free] = directions.T
    if sample.spec.family == "nonlinear" and not seen.all():
        tangled = [term for term, part in zip(curve.terms, np.abs(vectors[:, ~seen]).max(axis=1)) if part > 1e-3]
        raise FitError(
            f"The data do not determine {listing(tangled)} from this start. Change start, or fix a parameter."
        )
    vectors /= sizes[:, None]
    logged = np.array([name in curve.shape.logged for name in curve.names])
    estimates = np.where(logged, np.exp(np.clip(params, -300, 300)), params)
    fit = Fit(
        sample=sample,
        model=curve,
        params=params,
        inverse_root=vectors[:, seen] / singular[seen],
        null_space=vectors[:, ~seen] / np.linalg.norm(vectors[:, ~seen], axis=0),
        terms=curve.terms,
        estimates=estimates,
        to_terms=np.diag(np.where(logged, estimates, 1)),
        fitted=fitted,
        residuals=sample.y - fitted,
        rank=curve.size,
        flags={term: "at_bound" for term, moves in zip(curve.terms, free) if not moves},
    )
    return with_errors(fit)
