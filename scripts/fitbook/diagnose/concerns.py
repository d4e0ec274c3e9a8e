"""What needs a person's attention in a model, and what to try."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from fitbook.config.schema import DatasetSpec
from fitbook.diagnose.calibration_concerns import calibration_concerns
from fitbook.diagnose.check_concerns import check_concerns
from fitbook.diagnose.control_chart import chart_concerns
from fitbook.diagnose.design_concerns import design_concerns
from fitbook.diagnose.equivalence import equivalence_concerns
from fitbook.diagnose.second_fits import Causes
from fitbook.diagnose.sources import source_concerns
from fitbook.fit.stage import Case
from fitbook.load.columns import level_named
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.prepare.groups import Group
from fitbook.results.accounts import Reason
from fitbook.results.estimates import INTERCEPT, Flag, Role, Side
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Concern, Severity, State
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import refit_verdict, remark
from fitbook.words import count, listing, quote, sentence

_DOSE_ADVICE = {
    Side.ABOVE: "Add higher doses.",
    Side.BELOW: "Add lower doses.",
    Side.NONE: "Add doses that reach both plateaus and the slope between them, or fix a known plateau with fixed.",
}


def _named(model: ModelFindings, labels: Labels, flag: Flag) -> str:
    flagged = (each.term for each in model.headline.coefficients if each.flag is flag and each.term != INTERCEPT)
    return listing((labels.coefficient(model, term) for term in flagged), 6)


def _of_coefficients(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    if terms := _named(model, labels, Flag.ALIASED):
        advice = "Remove terms that repeat others, or fill the empty cells."
        yield Concern(Flag.ALIASED, f"Aliased, and so not estimated: {terms}.", advice)
    if terms := _named(model, labels, Flag.AT_BOUND):
        advice = "Widen the bound, or fix the parameter if the limit is real."
        yield Concern(Flag.AT_BOUND, f"Stuck at a bound: {terms}.", advice)
    terms = _named(model, labels, Flag.POORLY_DETERMINED)
    if terms and model.spec.unknowns:
        evidence = f"The standards do not determine {terms}. That does not affect samples within their range."
        yield Concern(Flag.POORLY_DETERMINED, evidence, severity=Severity.NOTE)
    elif terms and not model.family.analyses & {AnalysisName.EFFECTIVE_DOSES, AnalysisName.AGREEMENT}:
        advice = (
            "Extend the range of the predictor until the curve bends, fix a known parameter, or fit a simpler model."
        )
        yield Concern(Flag.POORLY_DETERMINED, f"The data do not determine {terms}.", advice)


def _of_scatter(model: ModelFindings) -> Iterator[Concern]:
    if pairs := [each.contrast for each in model.headline.contrasts if each.flag is Flag.NO_SCATTER]:
        evidence = f"There is no test or interval for {listing(pairs, 4)}, and so there are no letters"
        yield Concern(Flag.NO_SCATTER, f"{evidence}: the rows of those groups give no estimate of their scatter.")


def _all_or_none(fit: Fit[Any], columns: Collection[str], labels: Labels) -> Iterator[str]:
    """The levels of a factor, or the cells of several, in which the outcome never varies."""
    cells = np.array([", ".join(cell) for cell in zip(*map(fit.frame.labels, columns))])
    for cell in np.unique(cells):
        y = fit.sample.y[cells == cell]
        if not y.any() or (fit.sample.trials is not None and (y == 1).all()):
            yield f"{'only' if y.any() else 'no'} events for {', '.join(map(labels.short, columns))} = {cell}"


def _of_separation(model: ModelFindings, fit: Fit[Any], labels: Labels) -> Iterator[Concern]:
    if not (fit.runaway.size and fit.distribution.discrete):
        return
    holds = "The likelihood-ratio tests and the other estimates hold."
    for columns in sorted(fit.model.cells, key=lambda columns: (len(columns), *columns)):
        if levels := list(_all_or_none(fit, columns, labels)):
            evidence = f"There are {listing(levels, 4)}, so some estimates have a limit on one side only."
            yield Concern(Flag.UNBOUNDED, evidence, holds, Severity.NOTE)
            return
    if terms := _named(model, labels, Flag.UNBOUNDED):
        evidence = f"The predictors separate the outcomes, so the data put no limit on the estimate for {terms}."
        yield Concern(
            Flag.UNBOUNDED, evidence, "For an estimate, fit fewer predictors, or add data where the outcome changes."
        )


def _of_reference(model: ModelFindings, fit: Fit[Any], spec: DatasetSpec) -> Iterator[Concern]:
    """Everything is compared with the first level, and nobody chose which that is."""
    has_potency = model.spec.equivalence or any(not potency.flag for potency in model.headline.of_role(Role.POTENCY))
    compared = list(fit.model.levels) if model.spec.contrasts == "dunnett" or has_potency else []
    for name in compared:
        column = fit.frame.columns[name]
        first = fit.model.levels[name][0]
        chosen = spec.reference.get(name) or next(iter(spec.factors.get(name, ())), None)
        if chosen is None and column.listed is None and np.isnan(column.values).any():
            evidence = (
                f"The levels of {name} are compared with {quote(first)}, only because it comes first in the alphabet."
            )
            yield Concern("reference", evidence, f"Name the control, as in reference: {{{name}: LEVEL}}.")
        elif chosen is not None and level_named([first], chosen) is None:
            yield Concern(
                "reference", f"The reference level has no usable row here, so {quote(first)} stands in for it."
            )


def _of_doses(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    for label, dose, is_dose in model.key_estimates if not model.spec.unknowns else ():
        if is_dose and dose.flag is Flag.NO_EFFECT:
            advice = "Compare its level with the controls: the doses may all be too low, or all too high."
            yield Concern(dose.flag, f"There is no {label}: the response does not change with the dose.", advice)
        elif is_dose and dose.flag:
            of_curve = dose.side or AnalysisName.CURVE in model.family.analyses
            advice = _DOSE_ADVICE[dose.side] if of_curve else "Add doses at which the outcome is mixed."
            in_general = f"The {label} is {remark(dose, labels, with_limit=False)}."
            yield Concern(dose.flag, f"The {label} is {remark(dose, labels)}.", advice, in_general=in_general)


def _of_outliers(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    if model.outliers and (model.changes or "refit" not in model.fits):
        advice = "Check the records; list a confirmed error under exclude."
        yield Concern("outliers", refit_verdict(model, labels), advice)
    elif model.outliers:
        yield Concern("outliers", refit_verdict(model, labels), severity=Severity.NOTE)


def concerns(
    model: ModelFindings, case: Case, causes: Causes, group: Group, spec: DatasetSpec, labels: Labels
) -> list[Concern]:
    """Most serious first."""
    status = model.status
    found = []
    if status.status is not State.OK:
        found.append(Concern("status", f"{sentence(status.status)}. {status.message}", severity=Severity.BAD))
    if model.failed:
        return [*found, *source_concerns(model, group)]
    fit = case.fits[model.primary]
    found += _of_coefficients(model, labels)
    found += _of_scatter(model)
    found += _of_separation(model, fit, labels)
    found += design_concerns(model, fit, labels)
    found += _of_reference(model, fit, spec)
    found += _of_doses(model, labels)
    found += equivalence_concerns(model, labels)
    found += calibration_concerns(model, fit, labels)
    found += _of_outliers(model, labels)
    found += check_concerns(model, fit, causes, labels)
    if beyond := model.ledger.rows(Reason.BEYOND_RANGE):
        evidence = f"Left out, as beyond the instrument's range: {model.name_rows(beyond, 8)}. That can bias the fit."
        advice = "Read them again within range, or leave out their whole level."
        if "censored" in model.family.options and not model.spec.censored:
            advice += " If they are written with their limit, as <0.5 is, set censored: true."
        found.append(Concern(Reason.BEYOND_RANGE, evidence, advice))
    if missing := model.ledger.rows(Reason.MISSING):
        evidence = f"{count(len(missing), 'row')} with a missing value left out: {model.name_rows(missing, 8)}."
        found.append(Concern(Reason.MISSING, evidence, severity=Severity.NOTE))
    if case.screening_note:
        found.append(Concern("outliers", case.screening_note, severity=Severity.NOTE))
    found += chart_concerns(model, group)
    found += source_concerns(model, group)
    return sorted(found, key=lambda concern: list(Severity).index(concern.severity))
