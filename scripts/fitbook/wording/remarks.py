"""Flags and refits in words."""

from fitbook.results.estimates import Estimate, Flag, Side, Unknown
from fitbook.results.findings import ModelFindings
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import listing, name_rows, sentence

_FLAGS = {
    Flag.NONE: "",
    Flag.AT_BOUND: "at its bound",
    Flag.NO_EFFECT: "no dose effect",
    Flag.POORLY_DETERMINED: "not determined by these data",
    Flag.OFF_CURVE: "never reached by the curve",
    Flag.MISSING: "no reading",
    Flag.ALIASED: "aliased",
}


def _beyond(value: Estimate, labels: Labels, noun: str) -> str:
    side = "above the highest" if value.side is Side.ABOVE else "below the lowest"
    return f"{side} {noun}, {numbers.short(value.bound)}{labels.unit(value.unit_of)}"


def remark(value: Estimate, labels: Labels) -> str:
    """What stands in a report for an estimate that the data do not support."""
    return _beyond(value, labels, "dose") if value.flag is Flag.EXTRAPOLATED else _FLAGS[value.flag]


def unknown_remark(unknown: Unknown, labels: Labels) -> str:
    if unknown.flag is Flag.EXTRAPOLATED:
        return _beyond(unknown, labels, "standard") + ("" if unknown.dilution == 1 else " with dilution")
    if unknown.flag is Flag.NO_EFFECT:
        return "the standards show no trend"
    return "outside the quantifiable range" if unknown.outside_range else _FLAGS[unknown.flag]


def refit_verdict(model: ModelFindings, labels: Labels) -> str:
    rows = [outlier.row for outlier in model.outliers]
    flagged = sentence(f"{name_rows(rows, 8)} {'was' if len(rows) == 1 else 'were'} flagged as outlying.")
    if "refit" not in model.fits:
        return flagged
    them = "it" if len(rows) == 1 else "them"
    if not model.changes:
        return f"{flagged} Refitting without {them} does not change the conclusion."
    changes = (kind.format(f"the estimate for {labels.coefficient(model, term)}") for term, kind in model.changes)
    return f"{flagged} Refitting without {them} changes the conclusion: {listing(changes, 3)}."
