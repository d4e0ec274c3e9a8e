"""Logistic, probit and complementary log-log regression of proportions, and lethal doses."""

from dataclasses import replace

import numpy as np
import scipy

from fitbook.arrays import Floats, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import DataError
from fitbook.expressions.formula import expand
from fitbook.expressions.nodes import Call, Name
from fitbook.load.frame import Frame
from fitbook.models.design import Design
from fitbook.models.distributions import Counts
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.models.glm import fit_glm
from fitbook.models.kinds import counts_family
from fitbook.models.links import ComplementaryLogLog, Logit, Probit
from fitbook.models.sample import Observed, Sample, fittable_values, is_no_count, refuse
from fitbook.words import listing, quote

_LINKS = {link.name: link for link in (Logit(), Probit(), ComplementaryLogLog())}
_TWO_DECIMALS = 0.006  # a proportion is often typed rounded


def _trials_and_successes(sample: Sample) -> tuple[Floats, Floats]:
    assert sample.trials is not None
    return np.round(sample.trials), np.round(sample.y * sample.trials)


class Binomial(Counts):
    name = "binomial"

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * (scipy.special.kl_div(y, mean) + scipy.special.kl_div(1 - y, 1 - mean))

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        assert sample.trials is not None
        trials, successes = _trials_and_successes(sample)
        failures = trials - successes
        log_ways = -np.log1p(trials) - scipy.special.betaln(successes + 1, failures + 1)
        logs = log_ways + scipy.special.xlogy(successes, mean) + scipy.special.xlog1py(failures, -mean)
        return float(sample.weights / sample.trials @ logs)

    def cdf(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        trials, successes = _trials_and_successes(sample)
        below = np.where(successes > 0, scipy.special.bdtr(successes - 1, trials.astype(int), mean), 0)
        return below, scipy.special.bdtr(successes, trials.astype(int), mean)

    def draw(self, random: np.random.Generator, sample: Sample, mean: Floats, scale: float, times: int) -> Floats:
        trials = np.maximum(_trials_and_successes(sample)[0].astype(int), 1)
        return random.binomial(trials, mean, (times, len(mean))) / trials


def _require_whole(spec: ModelSpec, frame: Frame, fractional: Mask, what: str) -> None:
    if spec.errors != "quasi":
        refuse(frame, fractional, spec.response, f"{what} is not whole. For corrected counts, set errors: quasi")


def _read_proportions(spec: ModelSpec, frame: Frame, weights: Floats) -> Observed:
    node = spec.response
    if isinstance(node, Call) and node.function == "cbind":
        successes, failures = (fittable_values(arg, frame) for arg in node.args)
        refuse(frame, (successes < 0) | (failures < 0), node, "counts cannot be negative")
        _require_whole(spec, frame, is_no_count(successes) | is_no_count(failures), "a count")
        trials = successes + failures
        return Observed(successes / np.where(trials > 0, trials, 1), weights * trials, trials)
    if isinstance(node, Name) and frame.is_factor(node.name):
        codes, levels = frame.factor(node.name)
        if len(levels) != 2:
            raise DataError(f"A binomial response needs two levels, but {node.name} has {listing(map(quote, levels))}.")
        return Observed(codes * 1.0, weights, np.ones(len(frame)), levels[1])
    y = fittable_values(node, frame)
    advice = "a binomial response is 0 or 1, cbind(successes, failures), or a proportion with its total as weights"
    refuse(frame, (y < 0) | (y > 1), node, advice)
    if np.isin(y, (0, 1)).all():
        return Observed(y, weights, np.ones(len(frame)), "1" if isinstance(node, Name) else "")
    fractional = np.abs(y * weights - np.round(y * weights)) > np.where(weights > 1, _TWO_DECIMALS * weights, 0)
    if not spec.weights and spec.errors != "quasi":
        refuse(frame, fractional, node, advice)
    _require_whole(spec, frame, fractional, "the proportion times its total")
    return Observed(y, weights, weights)


def _check(spec: ModelSpec) -> None:
    expand(spec.formula)


def _describe(spec: ModelSpec) -> str:
    return f"a binomial model with {spec.link} link"


def _fit(sample: Sample) -> Fit[Design]:
    return fit_glm(Binomial(), _LINKS[sample.spec.link], sample)


_BASE = counts_family("binomial", _describe, _fit, _read_proportions)
FAMILY = replace(
    _BASE,
    words=replace(_BASE.words, response_prefix="Proportion "),
    options=_BASE.options | {"ed", "effect", "link"},
    check_model=_check,
    analyses=_BASE.analyses | {AnalysisName.LETHAL_DOSES},
)
