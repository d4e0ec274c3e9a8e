"""From failed checks to concerns. One fault often fails several checks, and is told once."""

from collections.abc import Iterator
from typing import Any

from fitbook.arrays import Mask
from fitbook.diagnose.advice import weights_for_constant_cv
from fitbook.diagnose.second_fits import Causes, telling_checks
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Check, Concern
from fitbook.results.measures import ALPHA
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import listing, sentence

# Checks of one fault, of which the first that fails speaks for all.
_FAULTS = {
    CheckName.LACK_OF_FIT: CheckName.RUNS,
    CheckName.RESET: CheckName.RUNS,
    CheckName.LEVENE: CheckName.BREUSCH_PAGAN,
    CheckName.COOKS_DISTANCE: CheckName.LEVERAGE,
}
_FROM_CONSTANT_CV = (CheckName.BREUSCH_PAGAN, CheckName.LEVERAGE, CheckName.SHAPIRO_WILK)


def _fault(check: Check) -> CheckName:
    return _FAULTS.get(check.check, check.check)


def _hidden_outliers(model: ModelFindings, fit: Fit[Any], rows: Mask) -> Concern:
    named = fit.frame.name_rows(rows, 10)
    evidence = f"A robust fit puts {named} far from the trend of the rest: more than screening looks for."
    robust = ", or family: robust" if model.term_parts else ""
    return Concern("outliers", evidence, f"If they may be errors, set outliers: rout{robust}.")


def _cured_by_refit(model: ModelFindings, check: Check) -> bool:
    refit = model.fits.get("refit")
    return bool(refit and not any(_fault(each) is _fault(check) for each in refit.failed_checks))


def _concern(model: ModelFindings, check: Check) -> Concern:
    found = model.headline
    welch = next((each for each in found.checks if each.check is CheckName.WELCH), None)
    if _fault(check) is CheckName.BREUSCH_PAGAN:
        if welch and welch.found != (found.measures.p_value < ALPHA):
            other = f"Welch's test, which allows for that, comes out otherwise ({numbers.p_clause(welch.p_value)})."
            return Concern(check.check, f"{check.verdict} {other}", check.advice)
    elif _fault(check) is not CheckName.LEVERAGE and _cured_by_refit(model, check):
        return Concern(check.check, check.verdict, "That is not so without the flagged rows: check those first.")
    return Concern(check.check, check.verdict, check.advice)


def check_concerns(model: ModelFindings, fit: Fit[Any], causes: Causes, labels: Labels) -> Iterator[Concern]:
    if not (failed := telling_checks(model)):
        return
    told = {(CheckName.VIF, check.term) for check in failed}
    if causes.constant_cv:
        evidence = "The scatter grows with the response, so the highest rows rule the fit and can pass for outliers."
        remove = " Then remove detection_limits, which assumes constant scatter." if model.spec.detection_limits else ""
        yield Concern(CheckName.BREUSCH_PAGAN, evidence, f"{sentence(weights_for_constant_cv(fit))}.{remove}")
        told |= {(fault, "") for fault in _FROM_CONSTANT_CV}
    if causes.hidden_outliers is not None:
        yield _hidden_outliers(model, fit, causes.hidden_outliers)
    if overlapping := [labels.effect(check.term) for check in failed if check.check is CheckName.VIF]:
        evidence = f"These terms largely repeat others, so their own estimates are unstable: {listing(overlapping, 5)}."
        yield Concern(CheckName.VIF, evidence, "Drop or combine some.")
    for check in failed:
        if (_fault(check), check.term) not in told:
            yield _concern(model, check)
        told.add((_fault(check), check.term))
