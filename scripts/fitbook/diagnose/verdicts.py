"""The ways in which a check can come out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from fitbook.models.family import CheckName
from fitbook.results.judgements import Check, Result
from fitbook.results.measures import ALPHA, Significance

_TOO_SMALL = "With this many rows a departure is detectable, but it is too small to matter."
_AMONG_SEVERAL = "Among {} tests, a p-value of this size is no clear sign of a fault."


class Verdicts(NamedTuple):
    good: str
    bad: str
    advice: str = ""


@dataclass
class Trial:
    """A test of an assumption. Its verdict waits until the model's other tests are in."""

    check: CheckName
    test: Significance
    sizeable: bool  # with many rows every test rejects, so a concern also needs a departure that matters
    words: Verdicts
    allowed: str = ""  # the verdict instead of a concern, if the model allows for the departure
    term: str = ""


Outcome = Check | Trial


def skipped(check: CheckName, why: str) -> Check:
    return Check(check, Result.SKIPPED, why)


def judged(check: CheckName, statistic: float, failed: object, words: Verdicts, allowed: str = "") -> Check:
    if not failed:
        return Check(check, Result.PASS, words.good, statistic=float(statistic))
    if allowed:
        return Check(check, Result.INFO, allowed, statistic=float(statistic), found=True)
    return Check(check, Result.WARN, words.bad, words.advice, float(statistic), found=True)


def noted(check: CheckName, test: Significance, words: Verdicts, term: str = "") -> Check:
    """A test whose outcome is a result, and no concern either way."""
    found = bool(test.p_value < ALPHA)
    return Check(check, Result.INFO, words.bad if found else words.good, "", *test, term=term, found=found)


def _decided(trial: Trial, rejected: bool, trials: int) -> Check:
    statistic, p_value = trial.test
    if math.isnan(p_value):
        return skipped(trial.check, "the residuals do not vary enough")
    words = trial.words
    if p_value < ALPHA:
        words = words._replace(good=_TOO_SMALL if rejected else _AMONG_SEVERAL.format(trials))
    check = judged(trial.check, statistic, rejected and trial.sizeable, words, trial.allowed)
    check.p_value = float(p_value)
    check.term = trial.term
    return check


def decide(outcomes: list[Outcome]) -> list[Check]:
    """The trials share one level, by Holm's method: clean data fail any of them once in twenty at most."""
    p_values = sorted(p for each in outcomes if isinstance(each, Trial) and not math.isnan(p := each.test.p_value))
    first_kept = next((p for rank, p in enumerate(p_values) if p >= ALPHA / (len(p_values) - rank)), math.inf)
    return [
        _decided(each, each.test.p_value < first_kept, len(p_values)) if isinstance(each, Trial) else each
        for each in outcomes
    ]
