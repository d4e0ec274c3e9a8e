"""From failed checks to concerns. One fault often fails several checks, and is told once."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from fitbook.diagnose.advice import weights_for_constant_cv
from fitbook.errors import FitbookError
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.stepwise import most_steps
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Check, Concern, Result
from fitbook.results.measures import ALPHA
from fitbook.screen.rout import rout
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
_ROWS_FOR_A_SECOND_FIT = range(8, 500)
_WIDE_RANGE = 20  # from the smallest response to the largest
_FAR_MORE_LIKELY = 5  # in the log-likelihood
_LARGEST_CV = 0.4  # a fit that misses by more than this share has the wrong shape
_CLUSTER = 0.15  # of the rows: more than heavy tails would put far out
_FAR_OUT = 2  # times ROUT's cut-off


def _fault(check: Check) -> CheckName:
    return _FAULTS.get(check.check, check.check)


def _has_constant_cv(model: ModelFindings, fit: Fit[Any]) -> bool:
    """Over a wide range it fails other checks than that of the scatter, and makes the top rows look like outliers."""
    y = fit.sample.y
    plain = fit.family.fitted_weights and not (fit.spec.weights or model.scale.transformed or fit.model.levels)
    if plain and not fit.exact and fit.n in _ROWS_FOR_A_SECOND_FIT and y.max() > _WIDE_RANGE * y.min() > 0:
        with suppress(FitbookError):
            weighted = fit.family.solve(fit.sample.weighted(y**-2))
            return weighted.scale < _LARGEST_CV and weighted.log_likelihood > fit.log_likelihood + _FAR_MORE_LIKELY
    return False


def _hidden_outliers(model: ModelFindings, fit: Fit[Any], rule: str) -> Iterator[Concern]:
    """More rows can be off than a rule looks for. They then fail a check, and a robust fit shows them."""
    possible = "rout" in model.family.outlier_rules and not fit.distribution.resistant and rule not in ("rout", "none")
    if (
        fit.exact
        or not possible
        or fit.df_residual not in _ROWS_FOR_A_SECOND_FIT
        or 2 * len(np.unique(fit.sample.y)) < fit.n
    ):
        return
    statistics, thresholds = rout(fit)
    if np.sum(statistics >= _FAR_OUT * thresholds) > max(
        most_steps(fit.df_residual), _CLUSTER * fit.n, len(model.outliers)
    ):
        rows = fit.frame.name_rows(statistics >= thresholds, 10)
        evidence = f"A robust fit puts {rows} far from the trend of the rest: more than screening looks for."
        robust = ", or family: robust" if model.term_parts else ""
        yield Concern("outliers", evidence, f"If they may be errors, set outliers: rout{robust}.")


def _cured_by_refit(model: ModelFindings, check: Check) -> bool:
    refit = model.fits.get("refit")
    return bool(
        refit and not any(each.result is Result.WARN and _fault(each) is _fault(check) for each in refit.checks)
    )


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


def check_concerns(model: ModelFindings, fit: Fit[Any], rule: str, labels: Labels) -> Iterator[Concern]:
    found = model.headline
    failed = [check for check in found.checks if check.result is Result.WARN]
    if not failed or (found.flat_levels and not model.spec.compare_by):
        return  # they would judge a curve that is not reported
    told = {(CheckName.VIF, check.term) for check in failed}
    if _has_constant_cv(model, fit):
        evidence = "The scatter grows with the response, so the highest rows rule the fit and can pass for outliers."
        remove = " Then remove detection_limits, which assumes constant scatter." if model.spec.detection_limits else ""
        yield Concern(CheckName.BREUSCH_PAGAN, evidence, f"{sentence(weights_for_constant_cv(fit))}.{remove}")
        told |= {(fault, "") for fault in _FROM_CONSTANT_CV}
    yield from _hidden_outliers(model, fit, rule)
    if overlapping := [labels.effect(check.term) for check in failed if check.check is CheckName.VIF]:
        evidence = f"These terms largely repeat others, so their own estimates are unstable: {listing(overlapping, 5)}."
        yield Concern(CheckName.VIF, evidence, "Drop or combine some.")
    for check in failed:
        if (_fault(check), check.term) not in told:
            yield _concern(model, check)
        told.add((_fault(check), check.term))
