"""The least-squares parameters of a stack of curves: dose-response, self-starting or free-form."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.models.curve import Curve
from fitbook.models.sample import Sample
from fitbook.models.shape import LEAST_REACH
from fitbook.numerics.optimise import TIED, Starts, minimise
from fitbook.numerics.pooling import Pooled, pool

_SETTINGS_IN_A_SEARCH = 400  # few enough for the grids to stay in the cache
# From the user's start, searches that differ in caution can end far apart. The first keeps each parameter's sign.
_ROUGH_DAMPINGS = np.array([0, 1e2, 1e-2, 0])
_ROUGH_BASES = np.array([LEAST_REACH, np.inf, np.inf, np.inf])
_ROUGH_SHARE = 0.5


class CurveSample(NamedTuple):
    """A sample, with its curve and that curve's inputs."""

    sample: Sample
    curve: Curve
    inputs: Floats

    @classmethod
    def of(cls, sample: Sample, curve: Curve) -> Self:
        return cls(sample, curve, curve.inputs(sample.frame))


def pooled(samples: Sequence[CurveSample]) -> Iterator[tuple[Integers, Pooled]]:
    return pool(*zip(*((each.inputs, each.sample.y, each.sample.weights) for each in samples)))


def own_starts(curve: Curve, rows: Pooled) -> Floats:
    """For a curve without groups: samples by starts by parameters."""
    found = (curve.shape.starts(rows.take(some)) for some in rows.slices(_SETTINGS_IN_A_SEARCH))
    return np.concatenate([np.stack([values[name] for name in curve.slots], axis=-1) for values in found])


def _searches(curve: Curve, rows: Pooled, samples: Integers, places: Integers, params: Floats) -> Starts:
    reach = curve.shape.solver_reach(curve.names, rows).take(samples)
    if not curve.shape.from_user:
        return Starts(samples, params, reach)
    manner = places % len(_ROUGH_DAMPINGS)
    reach = reach._replace(base=_ROUGH_BASES[manner, None], share=np.full(curve.size, _ROUGH_SHARE))
    return Starts(samples, params, reach, _ROUGH_DAMPINGS[manner])


def best_from(curve: Curve, rows: Pooled, starts: Floats) -> Floats:
    """For each sample, the best that any of its starts leads to. NaN if the curve has no value at any.

    Of equally good ones the earliest wins, which keeps the signs that a user gave.
    """
    starts = starts.repeat(len(_ROUGH_DAMPINGS) if curve.shape.from_user else 1, axis=1)
    sample, start = np.nonzero(~np.isnan(starts).any(axis=2))
    if not len(sample):
        return starts[:, 0]
    searches = _searches(curve, rows, sample, start, starts[sample, start])
    found = minimise(curve.evaluate, rows, searches, curve.bounds, curve.linear)
    rss = np.full(starts.shape[:2], np.inf)
    rss[sample, start] = found.rss
    ends = np.full(starts.shape, np.nan)
    ends[sample, start] = np.where(np.isfinite(found.rss)[:, None], found.params, np.nan)
    as_good = rss <= rss.min(axis=1, keepdims=True) * (1 + TIED)
    return ends[np.arange(len(ends)), as_good.argmax(axis=1)]


def optima(samples: Sequence[CurveSample]) -> Floats:
    """Of curves without groups, from their own starts: samples by parameters."""
    curve = samples[0].curve
    params = np.empty((len(samples), curve.size))
    for members, rows in pooled(samples):
        params[members] = best_from(curve, rows, own_starts(curve, rows))
    return params
