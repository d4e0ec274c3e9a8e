"""Run the analyses that a fit's family declares, and flag what they give."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fitbook.diagnose import flags
from fitbook.diagnose.checks import run_checks
from fitbook.diagnose.curve_checks import parallelism, shared_parameters
from fitbook.diagnose.residuals import Residuals
from fitbook.errors import FitError
from fitbook.infer import calibration
from fitbook.infer.contrasts import compare_levels, factor_terms
from fitbook.infer.doses import curve_estimates, dose_evidence
from fitbook.infer.equation import equation, equation_text
from fitbook.infer.hypotheses import anova
from fitbook.infer.inverse import Inverse
from fitbook.infer.joint_curves import potencies, sharing
from fitbook.infer.measures import measures
from fitbook.infer.predict import predictions
from fitbook.infer.ratios import auxiliaries, ratios
from fitbook.infer.wald import coefficients
from fitbook.load.frame import Frame
from fitbook.models.curve import Curve
from fitbook.models.design import Design
from fitbook.models.family import Analysis
from fitbook.models.fit import Fit
from fitbook.results.estimates import Flag, Role
from fitbook.results.findings import FitFindings, Observations
from fitbook.results.measures import ALPHA


def _has_effect(found: FitFindings, fit: Fit[Any]) -> bool:
    return found.measures.p_value < ALPHA or (fit.exact and bool(np.ptp(fit.sample.y)))


def _terms(found: FitFindings, fit: Fit[Design], level: float) -> None:
    found.anova = anova(fit)
    for cells in factor_terms(fit):
        means, contrasts = compare_levels(fit, cells, level)
        found.means += means
        found.contrasts += contrasts
    found.quantities += ratios(fit, found.coefficients)


def _curve(found: FitFindings, fit: Fit[Curve], level: float) -> None:
    evidence = dose_evidence(fit) if Analysis.EFFECTIVE_DOSES in fit.family.analyses else {}
    all_flat = bool(evidence) and all(map(flags.is_flat, evidence.values()))
    doses = curve_estimates(fit, found.coefficients, level, with_limits=not all_flat)
    if evidence:
        flags.flag_doses(fit, found.coefficients, doses, evidence)
    found.quantities += doses
    if fit.model.by:
        found.checks += shared_parameters(fit)


def _potencies(found: FitFindings, fit: Fit[Curve], level: float) -> None:
    if not fit.model.by or "e" not in fit.model.slots:
        return
    ratios = potencies(fit, Role.POTENCY, level)
    if others := [name for name in fit.model.slots if name != "e"]:
        parallel = sharing(fit, others)
        found.checks.append(parallelism(fit, parallel))
        ratios += potencies(parallel, Role.PARALLEL_POTENCY, level)
    flags.flag_potencies(fit, found.coefficients, ratios)
    found.quantities += ratios


def _lethal_doses(found: FitFindings, fit: Fit[Design], level: float) -> None:
    if not fit.spec.ed:
        return
    try:
        inverse = Inverse(fit, level)
    except FitError:
        if "ed" in fit.spec.model_fields_set:
            raise
        return  # unasked, they are given only for a monotone model of one dose
    for dose in calibration.lethal_doses(inverse):
        flags.flag_read_value(dose, inverse, _has_effect(found, fit))
        if dose.flag is Flag.NO_EFFECT:
            dose.method = ""
        found.quantities.append(dose)


_ANALYSES: dict[Analysis, Callable[[FitFindings, Fit[Any], float], None]] = {
    Analysis.TERMS: _terms,
    Analysis.CURVE: _curve,
    Analysis.EFFECTIVE_DOSES: _potencies,
    Analysis.LETHAL_DOSES: _lethal_doses,
}


def _calibrate(found: FitFindings, fit: Fit[Any], readings: Frame | None, level: float) -> None:
    effect = _has_effect(found, fit)
    for limit in calibration.detection_limits(fit) if fit.spec.detection_limits else ():
        if not effect:
            limit.withhold(Flag.NO_EFFECT)
        found.quantities.append(limit)
    inverse = Inverse(fit, level)
    if effect:
        found.standards = calibration.standards(inverse)
        flags.flag_standards(found.standards)
        found.quantities += flags.quantifiable_range(found.standards, inverse.name)
    if readings:
        found.unknowns = calibration.unknowns(inverse, readings)
        flags.flag_unknowns(found.unknowns, inverse, effect, found.of_role(Role.QUANTIFIABLE_LIMIT))


def fit_findings(residuals: Residuals, points: Frame | None, readings: Frame | None, level: float) -> FitFindings:
    fit = residuals.fit
    observations = Observations(fit.frame.rows, fit.fitted, fit.residuals, fit.leverage, *residuals.influence)
    found = FitFindings(measures(fit), coefficients(fit, level), observations, equation(fit))
    found.measures.max_cooks_d = float(np.fmax.reduce(observations.cooks_d))
    flags.flag_coefficients(fit, found.coefficients)
    found.quantities = auxiliaries(fit, level)
    flags.flag_auxiliaries(found.quantities)
    for analysis, add in _ANALYSES.items():
        if analysis in fit.family.analyses:
            add(found, fit, level)
    if points:
        found.predictions = predictions(fit, points, level)
        flags.flag_predictions(fit, points, found.predictions)
    if fit.spec.unknowns or fit.spec.detection_limits:
        _calibrate(found, fit, readings, level)
    found.checks += run_checks(residuals)
    if not found.flat_levels:
        found.measures.equation = equation_text(fit, found.equation)
    return found
