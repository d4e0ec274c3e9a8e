"""The ways in which a check can come out."""

import math
from typing import NamedTuple

from fitbook.models.family import CheckName
from fitbook.results.judgements import Check, Result
from fitbook.results.measures import ALPHA, Significance


class Verdicts(NamedTuple):
    good: str
    bad: str
    advice: str = ""


def skipped(check: CheckName, why: str) -> Check:
    return Check(check, Result.SKIPPED, why)


def judged(check: CheckName, statistic: float, failed: object, words: Verdicts) -> Check:
    if failed:
        return Check(check, Result.WARN, words.bad, words.advice, float(statistic), found=True)
    return Check(check, Result.PASS, words.good, statistic=float(statistic))


def tested(check: CheckName, test: Significance, sizeable: bool, words: Verdicts) -> Check:
    """With many rows every test rejects, so a warning also needs a departure that is `sizeable`."""
    if math.isnan(test.p_value):
        return skipped(check, "the residuals do not vary enough")
    if test.p_value < ALPHA and not sizeable:
        words = words._replace(good="With this many rows a departure is detectable, but it is too small to matter.")
    found = judged(check, test.statistic, test.p_value < ALPHA and sizeable, words)
    found.p_value = float(test.p_value)
    return found


def noted(check: CheckName, test: Significance, words: Verdicts, term: str = "") -> Check:
    """A test whose outcome is a result, and no concern either way."""
    found = bool(test.p_value < ALPHA)
    return Check(check, Result.INFO, words.bad if found else words.good, "", *test, term=term, found=found)


def allowed_for(check: Check, allowed: bool, verdict: str) -> Check:
    if allowed and check.result is Result.WARN:
        check.result = Result.INFO
        check.finding = verdict
        check.advice = ""
    return check
