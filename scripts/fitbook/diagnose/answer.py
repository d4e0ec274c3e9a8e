"""Choose what a model's summary says."""

import math
import re
from typing import Any

from fitbook.infer.doses import dose_shape
from fitbook.models.family import Analysis, CheckName
from fitbook.models.fit import Fit
from fitbook.results import answers
from fitbook.results.answers import KeyEstimate, Statement
from fitbook.results.estimates import INTERCEPT, Coefficient, Role
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Result
from fitbook.results.measures import ALPHA
from fitbook.wording.labels import Labels


def _slopes(model: ModelFindings) -> list[Coefficient]:
    return [coefficient for coefficient in model.headline.coefficients if coefficient.term != INTERCEPT]


def _is_toxicity(model: ModelFindings) -> bool:
    """Any binomial model of one number has a halfway point, but only for a dose does it deserve the headline."""
    return "ed" in model.spec.model_fields_set or bool(re.search("dos|conc|log", model.spec.formula, re.IGNORECASE))


def key_estimates(model: ModelFindings, labels: Labels) -> list[KeyEstimate]:
    doses = model.headline.of_role(Role.EFFECTIVE_DOSE, Role.DOSE_AT_RESPONSE, Role.LETHAL_DOSE)
    if doses and (doses[0].role is not Role.LETHAL_DOSE or (_is_toxicity(model) and not doses[len(doses) // 2].flag)):
        halfway = [dose for dose in doses if dose.size == 50 and dose.role is not Role.DOSE_AT_RESPONSE] or doses[:1]
        return [KeyEstimate(labels.dose(dose), dose, True) for dose in halfway[:4]]
    terms = _slopes(model) or model.headline.coefficients
    kind = "Slope on " if model.term_parts and len(terms) == 1 and model.kinds else ""
    return [KeyEstimate(kind + labels.coefficient(model, each.term), each, False) for each in terms[:3]]


def _doses(model: ModelFindings) -> list[Statement]:
    return [answers.Dose(key) for key in model.key_estimates if key.is_dose]


def _dose_response(model: ModelFindings, fit: Fit[Any]) -> list[Statement]:
    found = model.headline
    if fit.model.by:
        ratios = [ratio for ratio in found.of_role(Role.POTENCY) if not ratio.flag]
        potencies = [answers.Potency(ratio, fit.model.groups[0]) for ratio in ratios[:3]]
        return [answers.SeveralCurves(), *_doses(model), *potencies]
    if found.flat_levels:
        return [answers.NoDoseEffect()]
    turn = next((landmark for landmark in found.of_role(Role.LANDMARK) if not landmark.flag), None)
    return [answers.DoseResponse(dose_shape(fit).falls(fit.model.values(fit.params)), turn), *_doses(model)]


def _group_difference(model: ModelFindings) -> Statement | None:
    found = model.headline
    means = [mean for mean in found.means if not math.isnan(mean.estimate)]
    if not means:
        return None
    checks = {check.check: check for check in found.checks}
    welch = checks.get(CheckName.WELCH)
    if welch and not checks[CheckName.LEVENE].found:
        welch = None
    p_value = welch.p_value if welch else found.measures.p_value
    highest, lowest = (pick(means, key=lambda mean: mean.estimate) for pick in (max, min))
    return answers.GroupDifference(means[0].term, not p_value >= ALPHA, highest, lowest, welch)


def _effects(model: ModelFindings) -> list[Statement]:
    found = model.headline
    statements: list[Statement] = []
    if clear := [test for test in found.anova if test.p_value < ALPHA]:
        statements.append(answers.Effects(clear, True))
    if unclear := [test for test in found.anova if test.p_value >= ALPHA]:
        statements.append(answers.Effects(unclear, False))
    slopes = [c for c in found.checks if c.check is CheckName.EQUAL_SLOPES and c.result is not Result.SKIPPED]
    if slopes:
        statements.append(answers.Finding(min(slopes, key=lambda check: check.p_value)))
    return statements


def _terms(model: ModelFindings) -> list[Statement]:
    found = model.headline
    terms = len(found.anova) - 1
    if not terms:
        return [answers.Level(found.coefficients[0])]
    if math.isnan(found.measures.p_value):
        return [answers.Untested()]
    if model.through_origin:
        return [answers.ThroughOrigin()]
    if terms == 1 and (difference := _group_difference(model)):
        return [difference]
    clear = found.measures.p_value < ALPHA
    return [answers.Relation(clear), *(_effects(model) if clear and terms > 1 else [])]


def answer(model: ModelFindings, fit: Fit[Any]) -> list[Statement]:
    slopes = _slopes(model)
    if Analysis.EFFECTIVE_DOSES in model.family.analyses:
        return _dose_response(model, fit)
    if Analysis.CURVE in model.family.analyses:
        return [answers.Parameters(slopes)]
    if model.distribution.discrete:
        return [*_terms(model), *_doses(model)]
    if math.isnan(model.headline.measures.r_squared) and not model.distribution.resistant:
        return [answers.ConstantResponse()]
    if len(slopes) == 1 and model.kinds and len(model.term_parts[slopes[0].term]) == 1 and not slopes[0].flag:
        return [answers.Slope(slopes[0], not slopes[0].p_value >= ALPHA)]
    return _terms(model)
