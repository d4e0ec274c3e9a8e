"""Choose what a model's summary says."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fitbook.config.model import ModelSpec
from fitbook.diagnose import design_answers
from fitbook.diagnose.effects import Effects
from fitbook.diagnose.equivalence import potency_estimates
from fitbook.expressions.invert import log_unit
from fitbook.expressions.nodes import walk
from fitbook.infer.course import course
from fitbook.infer.doses import dose_shape
from fitbook.infer.own_scale import on_own_scale
from fitbook.models.family import AnalysisName, CheckName
from fitbook.models.fit import Fit
from fitbook.results import answers
from fitbook.results.answers import KeyEstimate, Statement
from fitbook.results.estimates import INTERCEPT, Coefficient, Estimate, Flag, Role
from fitbook.results.findings import ModelFindings
from fitbook.results.measures import ALPHA, TermTest
from fitbook.wording.labels import Labels

_MOST_DOSES = 4
_MOST_VALUES = 3


def _slopes(model: ModelFindings) -> list[Coefficient]:
    return [coefficient for coefficient in model.headline.coefficients if coefficient.term != INTERCEPT]


def names_a_dose(spec: ModelSpec) -> bool:
    return bool(spec.model_fields_set & {"ed", "effect"}) or any(map(log_unit, walk(spec.right)))


def is_of_doses(model: ModelFindings) -> bool:
    """Any binomial model of one number has a halfway point, but only that of a dose is an LD50."""
    return AnalysisName.LETHAL_DOSES not in model.family.analyses or names_a_dose(model.spec)


def key_estimates(model: ModelFindings, labels: Labels) -> list[KeyEstimate]:
    if potencies := potency_estimates(model.headline):
        return potencies[:_MOST_DOSES]
    doses = model.headline.of_role(Role.EFFECTIVE_DOSE, Role.DOSE_AT_RESPONSE, Role.LETHAL_DOSE)
    if doses and model.of_doses:
        halfway = [dose for dose in doses if dose.size == 50 and dose.role is not Role.DOSE_AT_RESPONSE]
        chosen = halfway or [dose for dose in doses if dose.name == doses[0].name]
        return [KeyEstimate(labels.dose(model, dose), dose, True) for dose in chosen[:_MOST_DOSES]]
    if derived := model.headline.of_role(Role.DERIVED):
        return [KeyEstimate(each.quantity, each, False) for each in derived[:_MOST_VALUES]]
    if model.own_results:
        return model.own_results[:_MOST_VALUES]
    terms = _slopes(model) or model.headline.coefficients
    kind = "Slope on " if model.term_parts and len(terms) == 1 and model.kinds and terms[0].term != INTERCEPT else ""
    return [KeyEstimate(kind + labels.coefficient(model, each.term), each, False) for each in terms[:_MOST_VALUES]]


def _overall_test(model: ModelFindings) -> TermTest:
    own = model.headline.measures
    return TermTest("", own.df_model, own.statistic, own.p_value, df_denominator=own.df_denominator)


def _doses(model: ModelFindings) -> list[Statement]:
    return [answers.Dose(key) for key in model.key_estimates if key.is_dose]


def _dose_response(model: ModelFindings, fit: Fit[Any]) -> Iterator[Statement]:
    found = model.headline
    if fit.model.by:
        yield from _doses(model)
        ratios = [ratio for ratio in found.of_role(Role.POTENCY) if not ratio.flag]
        yield from (answers.Potency(ratio, fit.model.groups[0]) for ratio in ratios[:_MOST_VALUES])
    elif found.flat_levels:
        y, weights = fit.sample.y, fit.sample.weights
        mean = Estimate(estimate=float(np.average(y, weights=weights)), std_error=float(y.std() / math.sqrt(len(y))))
        yield answers.NoDoseEffect(mean, _overall_test(model))
    else:
        shape = dose_shape(fit)
        values = fit.model.values(fit.params)
        supported = {each.term: each for each in found.coefficients if not each.flag}
        ends = shape.step_plateaus(values["b"]) or ()
        plateaus = [supported[name] for name in ends] if supported.keys() >= set(ends) else []
        turn = next((landmark for landmark in found.of_role(Role.LANDMARK) if not landmark.flag), None)
        yield answers.DoseResponse(shape.falls(values), plateaus, turn)
        yield from _doses(model)


def _curve(model: ModelFindings, fit: Fit[Any]) -> Iterator[Statement]:
    found = model.headline
    differing = [check.term for check in found.checks if check.check is CheckName.SHARED_PARAMETER and check.found]
    if fit.model.by and not fit.exact:
        yield answers.SeveralCurves(
            next(check for check in found.checks if check.check is CheckName.SAME_CURVE), differing
        )
    if AnalysisName.EFFECTIVE_DOSES in model.family.analyses:
        yield from _dose_response(model, fit)
        return
    flat = _overall_test(model) if found.measures.p_value >= ALPHA else None
    one_predictor = len(fit.spec.predictors) == len(fit.numeric_predictors) == 1
    path = course(fit, model.scale, fit.spec.predictors[0]) if one_predictor and not flat else None
    shown = [each for each in found.coefficients if not fit.model.by or each.term.partition(":")[0] in differing]
    yield answers.CurveParameters(found.coefficients if fit.exact else shown, path, flat)


def _terms(model: ModelFindings, fit: Fit[Any], level: float) -> Iterator[Statement]:
    found = model.headline
    if not fit.model.formula.terms:
        yield answers.Level(on_own_scale(fit, model.scale, found.coefficients[0]))
    elif not np.ptp(fit.sample.y) and not model.through_origin and not fit.is_rate:
        yield answers.ConstantResponse(float(fit.sample.y[0]))
    elif not found.measures.df_model:
        yield answers.Untested()
    elif model.through_origin and fit.model.levels:
        yield answers.ThroughOrigin(_overall_test(model))
    elif len(fit.numeric_predictors) > 1 and all(slope.runs_off for slope in _slopes(model)):
        yield answers.Separated(_overall_test(model))
    else:
        yield from Effects(fit, found, model.scale, level).statements()
        yield from _doses(model)


def answer(model: ModelFindings, fit: Fit[Any], level: float) -> list[Statement]:
    found = model.headline
    statements: list[Statement] = []
    if model.spec.unknowns:
        statements.append(answers.StandardCurve())
    if found.equivalences:
        statements += found.equivalences
    elif AnalysisName.CURVE in model.family.analyses and not found.unknowns:
        statements += _curve(model, fit)
    if AnalysisName.RANKS in model.family.analyses:
        statements.append(design_answers.ranked_groups(model, level))
    elif AnalysisName.TERMS in model.family.analyses and not found.unknowns:
        statements += _terms(model, fit, level)
    if AnalysisName.AGREEMENT in model.family.analyses:
        statements.append(design_answers.agreement(model))
    statements += design_answers.of_errors(model, fit)
    if derived := found.of_role(Role.DERIVED):
        statements.append(answers.Derived(derived[:_MOST_DOSES]))
    points = [point for point in found.predictions if point.flag in (Flag.NONE, Flag.EXTRAPOLATED)]
    if points and len(found.predictions) <= _MOST_VALUES:
        statements.append(answers.Predicted(points))
    return statements
