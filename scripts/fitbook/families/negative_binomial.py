"""Overdispersed counts, as MASS::glm.nb fits them: the variance is mean + mean² / theta."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.models.design import Design
from fitbook.models.distributions import Counts
from fitbook.models.family import CheckName
from fitbook.models.fit import Auxiliary, Fit
from fitbook.models.glm import fit_glm, maximise
from fitbook.models.kinds import counts_family
from fitbook.models.links import Log
from fitbook.models.sample import Sample, read_counts

_POISSON_LIMIT = 1e6  # times the largest count: past this theta, the extra variance is lost in the rest
_BRACKET = math.log(4)
_LARGE_THETA = 4  # below a peak beyond this, there is room for another
_DISTINCT = 100  # times the largest count: a second peak beyond this is rounding error
_NO_GAIN = 1e-4  # in the log-likelihood
_MOST_ROUNDS = 100
_SETTLED = 1e-8  # in log theta


@dataclass(frozen=True)
class NegativeBinomial(Counts):
    theta: float
    name = "negative binomial"
    extra_parameters = 1

    def variance(self, mean: Floats) -> Floats:
        return mean + mean**2 / self.theta

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * (scipy.special.rel_entr(y, mean) - (y + self.theta) * np.log1p((y - mean) / (mean + self.theta)))

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float = math.nan) -> float:
        y = sample.y
        log_ways = -scipy.special.betaln(y + 1, self.theta) - np.log(y + self.theta)
        logs = log_ways + scipy.special.xlogy(y, mean / (mean + self.theta)) - self.theta * np.log1p(mean / self.theta)
        return float(sample.weights @ logs)

    def cdf(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        share = mean / (mean + self.theta)
        below = np.where(sample.y > 0, scipy.special.betaincc(sample.y, self.theta, share), 0)
        return below, scipy.special.betaincc(sample.y + 1, self.theta, share)

    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        return random.poisson(random.gamma(self.theta, mean / self.theta, (times, len(mean)))).astype(float)

    def observed_over_expected(self, y: Floats, mean: Floats) -> Floats:
        """Under the log link."""
        return (y + self.theta) / (mean + self.theta)

    def regained(self, sample: Sample, mean: Floats) -> float:
        best = NegativeBinomial(_best_theta(sample, mean))
        return 2 * (best.log_likelihood(sample, mean) - self.log_likelihood(sample, mean))


def _largest_theta(sample: Sample) -> float:
    return _POISSON_LIMIT * max(float(sample.y.max()), 1)


def _nearest_peak(sample: Sample, mean: Floats, start: float) -> float:
    """Of the likelihood in theta, for these means: the root of its score that lies uphill from `start`."""
    y = sample.y

    def score(log_theta: float) -> float:
        theta = math.exp(log_theta)
        digammas = scipy.special.digamma(y + theta) - scipy.special.digamma(theta)
        return float(sample.weights @ (digammas - np.log1p(mean / theta) + (mean - y) / (mean + theta)))

    low = high = math.log(start)
    while score(low) <= 0:
        low -= _BRACKET
    while score(high) > 0:
        high += _BRACKET
        if high > math.log(_largest_theta(sample)):
            return _largest_theta(sample)
    return math.exp(scipy.optimize.brentq(score, low, high))


def _best_theta(sample: Sample, mean: Floats) -> float:
    """The maximum-likelihood theta for these means, from the moment estimate.

    One huge count that is fitted well rules that estimate, and raises a peak near Poisson's however the others scatter.
    """
    y = sample.y
    theta = _largest_theta(sample)
    if not y.any():  # no count speaks of theta
        return theta
    if (excess := sample.weights @ ((y - mean) ** 2 - y)) > 0:
        theta = _nearest_peak(sample, mean, float(sample.weights @ mean**2 / excess))
    if theta < _LARGE_THETA:
        return theta
    other = _nearest_peak(sample, mean, 1)
    gain = NegativeBinomial(other).log_likelihood(sample, mean) - NegativeBinomial(theta).log_likelihood(sample, mean)
    return other if gain > _NO_GAIN and other < _DISTINCT * y.max() else theta


def _theta_error(sample: Sample, mean: Floats, theta: float) -> float:
    """From the observed information, with the means held."""
    if theta >= _largest_theta(sample):
        return math.inf
    trigammas = scipy.special.polygamma(1, theta) - scipy.special.polygamma(1, sample.y + theta)
    information = sample.weights @ (
        trigammas - mean / (theta * (mean + theta)) + (mean - sample.y) / (mean + theta) ** 2
    )
    return float(information**-0.5) if information > 0 else math.inf


def _joint_peak(sample: Sample, matrix: Floats, offset: Any, theta: float) -> tuple[NegativeBinomial, Floats]:
    """Fit the means and theta in turn. They are nearly independent, so few rounds are needed."""
    coefficients = None
    for _ in range(_MOST_ROUNDS):
        coefficients = maximise(sample, matrix, offset, NegativeBinomial(theta), Log(), coefficients)
        mean = np.exp(matrix @ coefficients + offset)
        previous, theta = theta, _best_theta(sample, mean)
        # A large theta is known to few digits, and matters little: what must settle is the variance.
        if abs(1 / theta - 1 / previous) <= _SETTLED * (1 / theta + 1 / mean.max()):
            return NegativeBinomial(theta), mean
    raise FitError("The estimate of theta did not converge. Use family: poisson with errors: quasi.")


def _joint_maximum(sample: Sample, matrix: Floats, offset: Any, theta: float) -> tuple[NegativeBinomial, Floats]:
    """The means that suit a large theta can hide a higher peak at a smaller one."""
    distribution, mean = _joint_peak(sample, matrix, offset, theta)
    if distribution.theta > _LARGE_THETA:
        other, other_mean = _joint_peak(sample, matrix, offset, 1)
        if other.log_likelihood(sample, other_mean) > distribution.log_likelihood(sample, mean) + _NO_GAIN:
            return other, other_mean
    return distribution, mean


def _fit(sample: Sample) -> Fit[Design]:
    first = fit_glm(NegativeBinomial(_largest_theta(sample)), Log(), sample)
    matrix = first.model.matrix(sample.frame) @ first.inverse_root
    start = _best_theta(sample, first.fitted)
    distribution, mean = _joint_maximum(sample, matrix, first.model.offset(sample.frame), start)
    fit = fit_glm(distribution, Log(), sample)
    fit.auxiliary = [Auxiliary("theta", distribution.theta, _theta_error(sample, mean, distribution.theta))]
    return fit


def _likelihood_ratio(fit: Fit[Design], matrix: Floats) -> float:
    distribution, mean = _joint_maximum(fit.sample, matrix, fit.model.offset(fit.frame), fit.auxiliary[0].estimate)
    return 2 * (fit.log_likelihood - distribution.log_likelihood(fit.sample, mean))


_BASE = counts_family(
    "negative_binomial", "a negative binomial model with log link", _fit, partial(read_counts, "negative binomial")
)
FAMILY = replace(
    _BASE,
    words=replace(
        _BASE.words,
        method="maximum likelihood, with theta estimated again in each likelihood-ratio test",
        other_errors="Look for a missing predictor, or for more zeros than the model expects.",
        estimates_note="The variance is mean + mean² / theta.",
        names={"theta": "Shape (theta)"},
    ),
    skipped_checks={CheckName.DISPERSION: "theta is estimated from it"},
    errors=("classical", "HC3"),
    likelihood_ratio=_likelihood_ratio,
)
