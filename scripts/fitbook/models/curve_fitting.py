"""Fit any curve: dose-response, self-starting or free-form, alone or jointly for several groups."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.load.frame import Frame
from fitbook.models.curve import Curve
from fitbook.models.fit import Fit, require_rows, with_errors
from fitbook.models.sample import Sample
from fitbook.models.shape import Shape
from fitbook.numerics.optimise import Optimum, Problem
from fitbook.numerics.valley import follow_valley
from fitbook.words import listing, quote

ShapeMaker = Callable[[ModelSpec, Frame], Shape]

_NO_EFFECT = 1e-150  # a column of the Jacobian this short is zero
_SINGULAR = 1e-10  # of the largest singular value
_RIDGE = 1e-3  # likewise. Off a ridge, what is left to gain comes from a kink in the formula
_CONVERGED = 1e-9  # of the RSS: what a further step promises
_STILL_FALLING = 1e-6
_LOG_REACH = 3
_INVOLVED = 1e-3  # a parameter's part in a direction that the data cannot see


def build_curve(shape: ShapeMaker, sample: Sample) -> Curve:
    curve = Curve(shape(sample.spec, sample.frame), sample.spec)
    for name in sample.spec.predictors:
        if name != sample.spec.compare_by:
            sample.frame.numbers(name)  # names any cell that is no number
    return curve


def problem_of(curve: Curve, sample: Sample) -> Problem:
    return Problem(curve.bind(sample.frame), sample.y, sample.weights, *curve.bounds)


def _minimum(curve: Curve, problem: Problem, start: Floats) -> Optimum:
    found = problem.minimise(start, curve.shape.from_user)
    if curve.shape.from_user or not np.isfinite(found.rss) or problem.promise(found.params) < _CONVERGED:
        return found
    reach = curve.shape.reach(curve.names, problem.y, np.zeros(curve.size))
    return follow_valley(problem, found, curve.linear, lambda params: np.where(curve.logged, _LOG_REACH, reach(params)))


def best_of(curve: Curve, sample: Sample, starts: list[Floats]) -> Optimum:
    problem = problem_of(curve, sample)
    best = min((_minimum(curve, problem, start) for start in starts), key=lambda optimum: optimum.rss)
    if not np.isfinite(best.rss):
        raise FitError("The curve has no finite value on some rows at its start values. Change start, fixed or bounds.")
    return best


def _fit_one(curve: Curve, sample: Sample) -> Floats:
    starts = curve.shape.starts(sample)
    if not curve.shape.from_user:
        distinct = len(np.unique(sample.frame.columns[sample.spec.predictors[0]].values))
        if distinct < curve.size:
            raise FitError(
                f"{sample.spec.family} has {curve.size} parameters here, but the predictor has only {distinct} "
                "distinct values. Fix a parameter, as in fixed: {c: 0}, or choose a smaller family."
            )
    require_rows(len(sample.y) + bool(sample.spec.compare_by), curve.size)
    return best_of(curve, sample, [curve.pack([start]) for start in starts]).params


def _fit_groups(single: Curve, sample: Sample, by: str) -> tuple[Curve, Floats]:
    codes, levels = sample.frame.factor(by)
    if not 2 <= len(levels) <= limits.COMPARED_LEVELS:
        raise FitError(f"compare_by needs 2 to {limits.COMPARED_LEVELS} levels, but {quote(by)} has {len(levels):,}.")
    by_group = []
    for code, level in enumerate(levels):
        try:
            by_group.append(single.values(_fit_one(single, sample.take(codes == code))))
        except FitError as error:
            raise FitError(f"For {by} {quote(level)}: {error}") from None
    joint = replace(single, by=by, groups=levels)
    return joint, joint.pack(by_group)


def fit_curve(shape: ShapeMaker, sample: Sample) -> Fit[Curve]:
    curve = build_curve(shape, sample)
    if sample.spec.compare_by:
        curve, params = _fit_groups(curve, sample, sample.spec.compare_by)
    else:
        params = _fit_one(curve, sample)
    require_rows(len(sample.y), curve.size)
    return fit_at(curve, sample, params)


def fit_at(curve: Curve, sample: Sample, params: Floats) -> Fit[Curve]:
    """The Fit at an optimum. A parameter at a bound counts as known, for the others' standard errors."""
    fitted, jacobian = curve.bind(sample.frame)(params)
    lower, upper = curve.bounds
    free = (lower < params) & (params < upper)
    jacobian *= np.sqrt(sample.weights)[:, None]
    sizes = np.linalg.norm(jacobian, axis=0)
    sizes[sizes < _NO_EFFECT] = 1
    if not np.isfinite(sizes).all():
        raise FitError("The fit ran off to values too large to represent. Give bounds, or choose another family.")
    _, singular, directions = np.linalg.svd(jacobian[:, free] / sizes[free], full_matrices=False)
    seen = singular > _SINGULAR * singular.max(initial=0)
    vectors = np.zeros((curve.size, len(singular)))
    vectors[free] = directions.T
    if curve.shape.from_user and not seen.all():
        parts = np.abs(vectors[:, ~seen]).max(axis=1)
        tangled = [term for term, part in zip(curve.terms, parts) if part > _INVOLVED]
        raise FitError(
            f"The data do not determine {listing(tangled)} from this start. Change start, or fix a parameter."
        )
    on_ridge = curve.shape.from_user and singular.min(initial=1) < _RIDGE * singular.max(initial=0)
    if on_ridge and problem_of(curve, sample).promise(params) > _STILL_FALLING:
        raise FitError(
            "The fit did not converge from this start: it ran off along a ridge. Give start values nearer the answer, "
            "or bounds. If no start helps, these data do not determine every parameter, and one must be fixed."
        )
    vectors /= sizes[:, None]
    fit = Fit(
        sample=sample,
        model=curve,
        params=params,
        inverse_root=vectors[:, seen] / singular[seen],
        null_space=vectors[:, ~seen] / np.linalg.norm(vectors[:, ~seen], axis=0),
        terms=curve.terms,
        estimates=curve.estimates(params),
        to_terms=curve.to_estimates(params),
        fitted=fitted,
        residuals=sample.y - fitted,
        rank=curve.size,
        at_bound=[term for term, moves in zip(curve.terms, free) if not moves],
    )
    return with_errors(fit)
