"""Poisson regression of counts."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.models.distributions import Counts
from fitbook.models.glm import fit_glm
from fitbook.models.kinds import counts_family
from fitbook.models.links import Log
from fitbook.models.sample import Sample, read_counts


class Poisson(Counts):
    name = "Poisson"

    def variance(self, mean: Floats) -> Floats:
        return mean

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * scipy.special.kl_div(y, mean)

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        y = sample.y
        return float(sample.weights @ (scipy.special.xlogy(y, mean) - mean - scipy.special.gammaln(y + 1)))

    def cdf(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        y = sample.y
        return np.where(y > 0, scipy.special.pdtr(y - 1, mean), 0), scipy.special.pdtr(y, mean)

    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        return random.poisson(mean, (times, len(mean))).astype(float)


_BASE = counts_family(
    "poisson", "a Poisson model with log link", partial(fit_glm, Poisson(), Log()), partial(read_counts, "Poisson")
)
FAMILY = replace(_BASE, words=replace(_BASE.words, overdispersed="Set family: negative_binomial, or errors: quasi."))
