"""What leaving out the flagged rows does to a model's conclusions."""

import math
from collections.abc import Iterator, Mapping

from fitbook.expressions.nodes import names
from fitbook.results.estimates import INTERCEPT
from fitbook.results.findings import FitFindings, ModelFindings
from fitbook.results.judgements import Change, ChangeKind
from fitbook.results.measures import ALPHA
from fitbook.wording.labels import Labels

Levels = Mapping[str, tuple[str, ...]]  # of each factor


def _significance(term: str, before: float, after: float) -> Iterator[Change]:
    if (before < ALPHA) != (after < ALPHA) and not math.isnan(after):
        yield Change(term, ChangeKind.GAINED if after < ALPHA else ChangeKind.LOST)


def _of_terms(first: FitFindings, refit: FitFindings) -> Iterator[Change]:
    """By each term's own test: a level's coefficient depends on which level comes first."""
    after = {test.term: test for test in refit.anova}
    for test in first.anova:
        if not test.in_interaction and test.term in after:
            yield from _significance(test.term, test.p_value, after[test.term].p_value)


def lost_levels(before: Levels, after: Levels, labels: Labels) -> list[str]:
    return [f"{labels.short(name)} = {level}" for name in before for level in before[name] if level not in after[name]]


def rebased_terms(model: ModelFindings, before: Levels, after: Levels) -> set[str]:
    """The coefficients that the refit measures from another level, since it has lost a factor's first."""
    factors = {name for name in before if before[name][0] != after[name][0]}
    if not factors:
        return set()
    uses = {term: {name for part in parts for name in names(part)} for term, parts in model.term_parts.items()}
    tied = {name for used in uses.values() if used & factors for name in used}
    return {term for term, used in uses.items() if used & tied or not used}


def changes(model: ModelFindings) -> Iterator[Change]:
    first = model.fits["all"]
    refit = model.fits["refit"]
    yield from _of_terms(first, refit)
    after = {coefficient.term: coefficient for coefficient in refit.coefficients}
    for old in first.coefficients:
        new = after.get(old.term)
        # A plateau's sign and its distance from zero are no conclusion, and neither are an intercept's.
        tested = old.term != INTERCEPT and model.family.tests_parameters
        if new is None or old.term in model.rebased:
            continue
        if old.flag != new.flag:
            yield Change(old.term, ChangeKind.SUPPORT)
        elif tested and old.estimate * new.estimate < 0 and max(old.p_value, new.p_value) < ALPHA:
            yield Change(old.term, ChangeKind.SIGN)
        elif new.estimate < old.conf_low or new.estimate > old.conf_high:
            yield Change(old.term, ChangeKind.INTERVAL)
        elif tested and not first.anova:
            yield from _significance(old.term, old.p_value, new.p_value)
