"""How a response scatters about its mean. A family's own distribution is in its own file."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fitbook.arrays import Floats
from fitbook.models.sample import Sample, weighted


class Distribution(ABC):
    name: str
    discrete: bool  # counts: the deviance takes the place of the sum of squares
    known_scale: bool  # the mean fixes the variance, so tests are z and chi-squared
    extra_parameters: int  # besides those of the mean, for AIC
    resistant = False  # fitted so that outliers barely count: there is no sum of squares to split
    censored = False  # some rows are only bounds

    @property
    def has_quantile_residuals(self) -> bool:
        """Whether a row places its error only within a range, which `cdf` gives."""
        return self.known_scale or self.censored

    @abstractmethod
    def variance(self, mean: Floats) -> Floats | float:
        """Of a row of weight 1, apart from the scale."""

    @abstractmethod
    def deviance_residuals(self, sample: Sample, mean: Floats, residuals: Floats) -> Floats:
        """Their squares add up to the deviance."""

    @abstractmethod
    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        """NaN if there is none."""

    @abstractmethod
    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        """Simulated responses, one sample to a row."""


class Normal(Distribution):
    name = "normal"
    discrete = False
    known_scale = False
    extra_parameters = 1

    def variance(self, mean: Floats) -> float:
        return 1.0

    def deviance_residuals(self, sample: Sample, mean: Floats, residuals: Floats) -> Floats:
        return weighted(residuals, sample.weights)

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        n = len(mean)
        return float(np.log(sample.weights).sum() - n * (np.log(2 * math.pi * deviance / n) + 1)) / 2

    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        return mean + random.standard_normal((times, len(mean))) * scale / np.sqrt(sample.weights)


class Counts(Distribution):
    discrete = True
    known_scale = True
    extra_parameters = 0

    @abstractmethod
    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        """Twice the log-likelihood that a row of weight 1 loses at `mean`, against a mean of `y`."""

    @abstractmethod
    def cdf(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        """The chance of a count below each row's, and of one up to it."""

    def observed_over_expected(self, y: Floats, mean: Floats) -> Floats | float:
        """A row's information. Where the two differ much, Fisher's scoring needs this to become Newton's method."""
        return 1.0

    def regained(self, sample: Sample, mean: Floats) -> float:
        """The deviance won back at these means by estimating the distribution's own parameters again."""
        return 0.0

    def deviance_residuals(self, sample: Sample, mean: Floats, residuals: Floats) -> Floats:
        return np.sign(residuals) * np.sqrt(sample.weights * np.maximum(self.unit_deviance(sample.y, mean), 0))


@dataclass(frozen=True)
class Quasi(Counts):
    """Counts with their variance times an estimated dispersion. That defines no likelihood."""

    base: Counts
    known_scale = False

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.base.name

    def variance(self, mean: Floats) -> Floats | float:
        return self.base.variance(mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return self.base.unit_deviance(y, mean)

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        return math.nan

    def cdf(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        return self.base.cdf(sample, mean)

    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        return self.base.draw(random, sample, mean, scale, times)
