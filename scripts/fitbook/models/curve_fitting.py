"""Fit a stack of curves, each alone or jointly for several groups."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.models.curve import Curve
from fitbook.models.curve_fit import NO_VALUE, Optimum, fits_at
from fitbook.models.curve_optima import CurveSample, optima
from fitbook.models.fit import Fit, require_rows
from fitbook.models.sample import Sample, count_distinct
from fitbook.models.shape import Shape
from fitbook.stacks import attempt, each_on_its_own
from fitbook.words import quote

ShapeMaker = Callable[[ModelSpec], Shape]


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
    if not curve.shape.from_user and (distinct := count_distinct(inputs[0], curve.size)) < curve.size:
        raise FitError(
            f"{sample.spec.family} has {curve.size} parameters here, but the predictor has only {distinct} "
            "distinct values. Fix a parameter, as in fixed: {c: 0}, or choose a smaller family."
        )
    require_rows(len(sample.y) + bool(sample.spec.compare_by), curve.size)
    return CurveSample(sample, curve, inputs)


def _single_optima(samples: list[CurveSample]) -> list[Optimum]:
    return list(map(Optimum, samples, optima(samples)))


class _Joint(NamedTuple):
    """A sample under compare_by, and the rows of each of its levels."""

    whole: CurveSample
    levels: list[CurveSample]


def _split(single: Curve, sample: Sample, by: str) -> _Joint:
    codes, levels = sample.frame.factor(by)
    if not 2 <= len(levels) <= limits.COMPARED_LEVELS:
        raise FitError(f"compare_by needs 2 to {limits.COMPARED_LEVELS} levels, but {quote(by)} has {len(levels):,}.")
    parts = []
    for code, level in enumerate(levels):
        try:
            parts.append(_checked(single, sample.take(codes == code)))
        except FitError as error:
            raise FitError(f"For {by} {quote(level)}: {error}") from None
    joint = replace(single, by=by, groups=levels)
    require_rows(len(sample.y), joint.size)
    return _Joint(CurveSample.of(sample, joint), parts)


def _joint_optimum(joint: _Joint, by_level: Floats) -> Optimum:
    curve = joint.whole.curve
    for level, params in zip(curve.groups, by_level):
        if np.isnan(params).any():
            raise FitError(f"For {curve.by} {quote(level)}: {NO_VALUE}")
    return Optimum(joint.whole, curve.pack([joint.levels[0].curve.values(own) for own in by_level]))


def _joint_optima(joints: list[_Joint]) -> list[Optimum | Exception]:
    """With nothing shared, each level's curve has its own optimum."""
    params = optima([level for joint in joints for level in joint.levels])
    ends = np.cumsum([len(joint.levels) for joint in joints])
    return [attempt(_joint_optimum, joint, own) for joint, own in zip(joints, np.split(params, ends[:-1]))]


def fit_curves(shape: ShapeMaker, samples: Sequence[Sample]) -> list[Fit[Curve] | Exception]:
    spec = samples[0].spec
    curve = Curve(shape(spec), spec)
    found: list[Optimum | Exception]
    if by := spec.compare_by:
        joints = [attempt(lambda sample: _split(_learnt(curve, sample), sample, by), each) for each in samples]
        found = each_on_its_own(_joint_optima, joints)
    else:
        checked = [attempt(lambda sample: _checked(_learnt(curve, sample), sample), each) for each in samples]
        found = each_on_its_own(_single_optima, checked)
    return each_on_its_own(fits_at, found)
