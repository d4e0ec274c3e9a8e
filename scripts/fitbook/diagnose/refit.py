"""What leaving out the flagged rows does to a model's conclusions."""

import math
from collections.abc import Iterator, Mapping

from fitbook.results.estimates import INTERCEPT
from fitbook.results.findings import FitFindings, ModelFindings
from fitbook.results.judgements import Change, ChangeKind
from fitbook.results.measures import ALPHA

Levels = Mapping[str, tuple[str, ...]]


def _significance(term: str, before: float, after: float) -> Iterator[Change]:
    if (before < ALPHA) != (after < ALPHA) and not math.isnan(after):
        yield Change(term, ChangeKind.GAINED if after < ALPHA else ChangeKind.LOST)


def _of_terms(first: FitFindings, refit: FitFindings) -> Iterator[Change]:
    """By each term's own test: a level's coefficient depends on which level comes first."""
    after = {test.term: test for test in refit.anova}
    for test in first.anova:
        if not test.in_interaction and test.term in after:
            yield from _significance(test.term, test.p_value, after[test.term].p_value)


def changes(model: ModelFindings, before: Levels, after_refit: Levels) -> Iterator[Change]:
    """The last two are the levels of each factor in the two fits."""
    first = model.fits["all"]
    refit = model.fits["refit"]
    yield from _of_terms(first, refit)
    for name, levels in before.items():
        yield from (Change(f"{name} = {each}", ChangeKind.LEVEL) for each in levels if each not in after_refit[name])
    if any(levels[0] != after_refit[name][0] for name, levels in before.items()):
        return  # the coefficients are measured from another level
    after = {coefficient.term: coefficient for coefficient in refit.coefficients}
    for old in first.coefficients:
        new = after.get(old.term)
        # A plateau's sign and its distance from zero are no conclusion, and neither are an intercept's.
        tested = old.term != INTERCEPT and model.family.tests_parameters
        if new is None:
            continue  # its level had no other rows
        if old.flag != new.flag:
            yield Change(old.term, ChangeKind.SUPPORT)
        elif tested and old.estimate * new.estimate < 0 and max(old.p_value, new.p_value) < ALPHA:
            yield Change(old.term, ChangeKind.SIGN)
        elif new.estimate < old.conf_low or new.estimate > old.conf_high:
            yield Change(old.term, ChangeKind.INTERVAL)
        elif tested and not first.anova:
            yield from _significance(old.term, old.p_value, new.p_value)
