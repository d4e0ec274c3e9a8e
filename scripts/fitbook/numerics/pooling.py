"""Replicates pooled. A curve's RSS is that of their weighted means plus a constant, so only the means need fitting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.blocks import spans


class Pooled(NamedTuple):
    """A stack of samples with equally many settings: distinct values of the inputs, in rising order."""

    inputs: Floats  # inputs by samples by settings
    y: Floats  # samples by settings: the replicates' weighted mean
    weights: Floats  # the sum of theirs
    pure_error: Floats  # for each sample: the RSS about those means
    centre: Floats  # the mean of its rows' responses
    spread: Floats  # and their range

    def take(self, samples: Integers | Mask | slice) -> Pooled:
        return Pooled(self.inputs[:, samples], *(values[samples] for values in self[1:]))

    def slices(self, most_settings: int) -> list[slice]:
        """Of the samples, each with no more settings in all than this, or with one sample."""
        samples, settings = self.y.shape
        return spans(samples, most_settings // settings)


def pool(
    inputs: Sequence[Floats], responses: Sequence[Floats], weights: Sequence[Floats]
) -> Iterator[tuple[Integers, Pooled]]:
    """The stacks, each with the positions of its samples. A sample's `inputs` are inputs by rows."""
    sizes = np.array([len(y) for y in responses])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    x = np.concatenate(inputs, axis=1)
    order = np.lexsort((*x[::-1], owners))
    x = x[:, order]
    y = np.concatenate(responses)[order]
    weight = np.concatenate(weights)[order]

    is_first = np.ones(len(y), bool)
    is_first[1:] = (x[:, 1:] != x[:, :-1]).any(axis=0) | (owners[1:] != owners[:-1])
    firsts = np.flatnonzero(is_first)
    setting = np.cumsum(is_first) - 1
    totals = np.add.reduceat(weight, firsts)
    # Taken from the first replicate, so that equal replicates have exactly their own value as their mean.
    means = y[firsts] + np.add.reduceat(weight * (y - y[firsts][setting]), firsts) / totals

    starts = np.cumsum(sizes) - sizes
    pure_error = np.add.reduceat(weight * (y - means[setting]) ** 2, starts)
    centre = np.add.reduceat(y, starts) / sizes
    spread = np.maximum.reduceat(y, starts) - np.minimum.reduceat(y, starts)
    counts = np.bincount(owners[firsts])
    for count in np.unique(counts):
        members = np.flatnonzero(counts == count)
        own = setting[starts[members], None] + np.arange(count)
        settings = np.take(x, firsts[own], axis=1)
        yield members, Pooled(settings, means[own], totals[own], pure_error[members], centre[members], spread[members])
