"""Flags and refits in words."""

from fitbook.results.estimates import Estimate, Flag, Mean, Side, Unknown
from fitbook.results.findings import ModelFindings
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import listing, sentence

_FLAGS = {
    Flag.NONE: "",
    Flag.AT_BOUND: "at its bound",
    Flag.NO_EFFECT: "no dose effect",
    Flag.POORLY_DETERMINED: "not determined by these data",
    Flag.OFF_CURVE: "never reached by the curve",
    Flag.NOT_EQUIVALENT: "the curves are not shown to be equivalent",
    Flag.MISSING: "no reading",
    Flag.ALIASED: "aliased",
    Flag.UNBOUNDED: "no finite estimate",
    Flag.NO_SCATTER: "no scatter, so no interval",
    Flag.REJECTED: "the plate was rejected",
    Flag.FAILED: "the plate has no fit",
}


def one_limit(value: Estimate, labels: Labels) -> str:
    """All that the data say of a value whose interval is open at one end."""
    for side, limit in (("above", value.at_least), ("below", value.at_most)):
        if value.flag is Flag.POORLY_DETERMINED and numbers.known(limit):
            return f"{side} {numbers.significant(limit)}{labels.unit(value.unit_of)}"
    return ""


def remark(value: Estimate, labels: Labels, with_limit: bool = True) -> str:
    """What stands in a report for an estimate that the data do not support."""
    if value.flag is Flag.EXTRAPOLATED and value.side:
        side = "above the highest" if value.side is Side.ABOVE else "below the lowest"
        return f"{side} dose, {numbers.short(value.bound)}{labels.unit(value.unit_of)}"
    if with_limit and value.flag is Flag.POORLY_DETERMINED and (limit := one_limit(value, labels)):
        return f"{_FLAGS[value.flag]}, other than that it is {limit}"
    if value.flag is Flag.UNBOUNDED and isinstance(value, Mean):
        return f"all {value.side} a limit" if value.side else "a level in it has no events, or only events"
    return _FLAGS.get(value.flag, "outside the data")


def unknown_remark(unknown: Unknown, labels: Labels) -> str:
    if unknown.flag in (Flag.REJECTED, Flag.FAILED):
        return _FLAGS[unknown.flag]
    if unknown.side:
        return f"{unknown.side} the limit of {numbers.short(unknown.bound)}{labels.unit(unknown.unit_of)}"
    if unknown.flag is Flag.HIGH_CV:
        return "the replicates disagree"
    if unknown.flag is Flag.NO_EFFECT:
        return "the standards show no trend"
    return "QC out of tolerance" if unknown.passed is False and not unknown.flag else _FLAGS[unknown.flag]


def refit_verdict(model: ModelFindings, labels: Labels) -> str:
    rows = [outlier.row for outlier in model.outliers]
    flagged = sentence(f"{model.name_rows(rows, 8)} {'was' if len(rows) == 1 else 'were'} flagged as outlying.")
    if "refit" not in model.fits:
        return flagged
    them = "it" if len(rows) == 1 else "them"
    if model.lost_levels:
        flagged += f" That leaves no row of {listing(model.lost_levels, 4, 'or')}."
    if not model.changes:
        return f"{flagged} Refitting without {them} does not change the conclusion."
    terms = {test.term: labels.effect(test.term) for test in model.headline.anova}
    names: dict[str, list[str]] = {}
    for term, kind in model.changes:
        names.setdefault(kind, []).append(terms.get(term) or labels.coefficient(model, term))
    changes = [kind.format(listing(own, 4)) for kind, own in names.items()]
    return f"{flagged} Refitting without {them} changes the conclusion: {'; '.join(changes)}."
