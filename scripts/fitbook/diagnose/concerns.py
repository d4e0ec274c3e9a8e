"""What needs a person's attention in a model, and what to try."""

from collections.abc import Iterator

from fitbook.models.family import CheckName
from fitbook.results.accounts import Reason
from fitbook.results.estimates import Flag, Role
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Concern, Result, Severity, State
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import refit_verdict, remark
from fitbook.words import count, listing, name_rows, sentence

# Checks of one fault, of which the first that fails speaks for all.
_FAULTS = {
    CheckName.LACK_OF_FIT: CheckName.RUNS,
    CheckName.RESET: CheckName.RUNS,
    CheckName.LEVENE: CheckName.BREUSCH_PAGAN,
}


def _of_coefficients(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    def flagged(flag: Flag) -> str:
        return listing(labels.coefficient(model, c.term) for c in model.headline.coefficients if c.flag is flag)

    if terms := flagged(Flag.ALIASED):
        advice = "Remove terms that repeat others, or fill the empty cells."
        yield Concern(Flag.ALIASED, f"Aliased, and so not estimated: {terms}.", advice)
    if terms := flagged(Flag.AT_BOUND):
        advice = "Widen the bound, or fix the parameter if the limit is real."
        yield Concern(Flag.AT_BOUND, f"Stuck at a bound: {terms}.", advice)


def _of_doses(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    for dose in model.headline.of_role(Role.EFFECTIVE_DOSE):
        if dose.size == 50 and dose.flag is Flag.NO_EFFECT:
            where = f" for {dose.level}" if dose.level else ""
            yield Concern(dose.flag, f"There is no dose effect{where}.", "Test higher doses if you expected one.")
        elif dose.size == 50 and dose.flag:
            advice = "Add doses that reach both plateaus, or fix a known plateau."
            yield Concern(dose.flag, f"The {labels.dose(dose)} is {remark(dose, labels)}.", advice)


def _of_calibration(model: ModelFindings) -> Iterator[Concern]:
    found = model.headline
    if any(limit.flag for limit in found.of_role(Role.QUANTIFIABLE_LIMIT)):
        evidence = "No two neighbouring standards are recovered within tolerance."
        yield Concern("standards", evidence, "Check the standards, or try weights.")
    if outside := [unknown.name for unknown in found.unknowns if unknown.flag]:
        evidence = f"{count(len(outside), 'unknown')} could not be read within the standards"
        yield Concern("unknowns", f"{evidence} (sample {listing(outside, 6)}).", "Dilute, or extend the standards.")


def _of_outliers(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    if model.outliers and (model.changes or "refit" not in model.fits):
        advice = "Check the records; list a confirmed error under exclude."
        yield Concern("outliers", refit_verdict(model, labels), advice)
    elif model.outliers:
        yield Concern("outliers", refit_verdict(model, labels), severity=Severity.NOTE)


def _of_checks(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    if model.headline.flat_levels and not model.spec.compare_by:
        return  # they judge a curve that is not reported
    failed = [check for check in model.headline.checks if check.result is Result.WARN]
    if overlapping := [labels.effect(check.term) for check in failed if check.check is CheckName.VIF]:
        evidence = f"{listing(overlapping, 5)} largely repeat other terms, so their own estimates are unstable."
        yield Concern(CheckName.VIF, evidence, "Drop or combine some.")
    told = set()
    for check in failed:
        fault = _FAULTS.get(check.check, check.check), check.term
        if fault not in told and check.check is not CheckName.VIF:
            yield Concern(check.check, check.verdict, check.advice)
        told.add(fault)


def concerns(model: ModelFindings, labels: Labels, screening_note: str) -> list[Concern]:
    """Most serious first."""
    status = model.status
    found = []
    if status.status is not State.OK:
        found.append(Concern("status", f"{sentence(status.status)}. {status.message}", severity=Severity.BAD))
    if model.failed:
        return found
    found += [*_of_coefficients(model, labels), *_of_doses(model, labels), *_of_calibration(model)]
    found += [*_of_outliers(model, labels), *_of_checks(model, labels)]
    if missing := model.ledger.rows(Reason.MISSING):
        evidence = f"{count(len(missing), 'row')} with a missing value left out: {name_rows(missing, 8)}."
        found.append(Concern(Reason.MISSING, evidence, severity=Severity.NOTE))
    if screening_note:
        found.append(Concern("outliers", screening_note, severity=Severity.NOTE))
    return sorted(found, key=lambda concern: list(Severity).index(concern.severity))
