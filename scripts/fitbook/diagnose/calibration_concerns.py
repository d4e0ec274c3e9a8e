"""What needs attention on a standard curve, and which samples to run again."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from fitbook.diagnose.advice import weights_for_constant_cv
from fitbook.models.fit import Fit
from fitbook.results.estimates import Flag, Role, Side, Unknown
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Concern, Severity
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import count, listing

_MOST_PASS = 0.75  # of the standards, as in ICH M10
_WIDE_RANGE = 10  # from the lowest standard to the highest


def _why(unknown: Unknown) -> tuple[str, str]:
    """What is wrong with a sample, and what to do."""
    if unknown.side is Side.ABOVE:
        return "above the range", "Dilute further, and run again."
    if unknown.side is Side.BELOW:
        diluted = (
            "Run again with less dilution" if unknown.dilution > 1 else "Concentrate the sample or add lower standards"
        )
        return "below the range", f"{diluted}, or report it as below the limit."
    return {
        Flag.HIGH_CV: ("in doubt, as the replicates disagree", "Run again."),
        Flag.MISSING: ("without a reading", "Run again."),
    }.get(unknown.own_flag, ("not determined by these standards", "Run again with new standards."))


def _of_unknowns(model: ModelFindings) -> Iterator[Concern]:
    names: dict[tuple[str, str], list[str]] = {}
    for unknown in model.unknowns:
        if unknown.own_flag:
            names.setdefault(_why(unknown), []).append(unknown.name)
    for (why, advice), own in names.items():
        subject = f"Sample {own[0]} is" if len(own) == 1 else f"Samples {listing(own, 6)} are"
        yield Concern("unknowns", f"{subject} {why}.", advice)
    if failed := [unknown.name for unknown in model.unknowns if unknown.passed is False]:
        evidence = f"{count(len(failed), 'QC sample')} out of tolerance: {listing(failed, 6)}."
        yield Concern("qc", evidence, "Check the standards and the QC samples before using this plate's results.")
    if model.spec.unknowns and not model.unknowns:
        evidence = "Unknowns were asked for, but none was found."
        advice = f"They are the rows that have a reading and an empty {model.spec.predictors[0]}."
        if not model.spec.unknowns.in_same_file:
            advice = "Their file or list has no reading for these data."
        elif model.ledger.filtered:
            advice += f" The filter removed {count(model.ledger.filtered, 'row')}: let it keep the samples' rows."
        yield Concern("unknowns", evidence, advice)


def _of_standards(model: ModelFindings, fit: Fit[Any], labels: Labels) -> Iterator[Concern]:
    judged = [standard for standard in model.headline.standards if standard.judged]
    low = [numbers.plain(standard.nominal) for standard in takewhile(lambda standard: standard.flag, judged)]
    if not any(standard.flag for standard in judged):
        return
    # Least squares serves the highest standards, whose errors are the largest.
    wide = judged[-1].nominal > _WIDE_RANGE * judged[0].nominal > 0
    weighable = low and wide and not model.spec.weights and fit.family.fitted_weights and not model.scale.transformed
    advice = "Check those standards."
    if weighable:
        remove = ", and remove detection_limits" if model.spec.detection_limits else ""
        advice = f"An unweighted fit neglects the low end: {weights_for_constant_cv(fit)}{remove}."
    if model.headline.of_role(Role.QUANTIFIABLE_LIMIT)[0].flag:
        yield Concern("standards", "No two neighbouring standards are recovered within tolerance.", advice)
    else:
        missed = listing((numbers.plain(standard.nominal) for standard in judged if standard.flag), 6)
        matters = any(unknown.own_flag in (Flag.BELOW_LLOQ, Flag.ABOVE_ULOQ) for unknown in model.unknowns)
        severity = Severity.WARN if matters or model.headline.measures.standards_passed < _MOST_PASS else Severity.NOTE
        evidence = f"Standards out of tolerance, which narrows the quantifiable range: {missed}"
        yield Concern("standards", f"{evidence}{labels.unit(judged[0].unit_of)}.", advice, severity)


def calibration_concerns(model: ModelFindings, fit: Fit[Any], labels: Labels) -> Iterator[Concern]:
    yield from _of_standards(model, fit, labels)
    yield from _of_unknowns(model)
