"""A model's answer in plain sentences."""

import re
from typing import assert_never

from fitbook.render.control_charts import chart_sentence
from fitbook.render.design_sentences import design_sentence
from fitbook.render.effect_sentences import effect_sentence
from fitbook.render.equivalence import equivalence_sentence
from fitbook.render.phrases import Phrases
from fitbook.render.sources import repeats_sentence, sources_sentence
from fitbook.results import answers
from fitbook.results.answers import Statement
from fitbook.results.estimates import Estimate, Flag, Prediction, Role, Unknown
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Result, State
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark
from fitbook.words import count, listing

_FEW_DF = 10  # with fewer residual degrees of freedom, the checks have little power
_MOST_PARAMETERS = 5


def _is(value: Estimate, say: Phrases) -> str:
    return say.interval(value, say.labels.unit(value.unit_of)) if value.printable else remark(value, say.labels)


def _dose_response(curve: answers.DoseResponse, say: Phrases) -> str:
    response = say.labels.response(say.model)
    dose = say.labels.of(say.model.spec.right)
    last, first = ("falls", "rises") if curve.falls else ("rises", "falls")
    if curve.turn:
        return f"{response} {first} with {dose} up to {_is(curve.turn, say)}, and then {last} ({say.size})."
    ends = [numbers.estimate(plateau) + say.labels.unit(plateau.unit_of) for plateau in curve.plateaus]
    return f"{response} {last} with {dose}{f', from {ends[0]} to {ends[1]}' if ends else ''} ({say.size})."


def _no_dose_effect(flat: answers.NoDoseEffect, say: Phrases) -> str:
    spec = say.model.spec
    test = f"{say.test(flat.test)}; " if numbers.known(flat.test.p_value) else ""
    level = numbers.estimate(flat.level) + say.labels.unit(spec.response)
    return (
        f"{say.labels.response(say.model)} stays at about {level}, with no dose effect of {say.labels.of(spec.right)} "
        f"({test}n = {say.model.headline.measures.n:,}), so there is no {spec.effect or 'ED'}50."
    )


def _curve_parameters(curve: answers.CurveParameters, say: Phrases) -> str:
    if curve.flat:
        text = f"The curve of {say.subject} fits no better than a flat line ({say.test(curve.flat)}; {say.size})."
    elif curve.course:
        text = f"{say.subject} {say.course(curve.course)} ({say.size})."
    else:
        text = "" if say.model.spec.compare_by else f"The curve of {say.subject} was fitted ({say.size})."
    values = (
        f"{say.labels.coefficient(say.model, row.term)} is {_is(row, say)}"
        for row in curve.coefficients[:_MOST_PARAMETERS]
    )
    return f"{text} {'; '.join(values)}.".strip() if curve.coefficients else text


def unknowns_sentence(unknowns: list[Unknown]) -> str:
    samples = [unknown for unknown in unknowns if unknown.passed is None]
    usable = sum(not sample.flag for sample in samples)
    return f"There is a usable result for {usable:,} of {count(len(samples), 'unknown')}." if samples else ""


def _standard_curve(say: Phrases) -> str:
    model = say.model
    found = model.headline
    parts = []
    if model.status.status is State.REJECTED:
        parts.append("The run is rejected, so none of its results should be used.")
    elif model.has_rules:
        parts.append("The run meets its acceptance rules.")
    parts.append(unknowns_sentence(found.unknowns) if found.unknowns else "No unknown was found.")
    judged = [standard for standard in found.standards if standard.judged]
    controls = [unknown.passed for unknown in found.unknowns if unknown.passed is not None]
    tallies = [f"{sum(not each.flag for each in judged)} of {count(len(judged), 'standard')}"] if judged else []
    tallies += [f"{sum(controls)} of {count(len(controls), 'QC sample')}"] if controls else []
    if tallies:
        parts.append(f"{listing(tallies)} read within tolerance.")
    limits = found.of_role(Role.QUANTIFIABLE_LIMIT)
    if limits and not limits[0].flag:
        low, high = (numbers.plain(limit.estimate) for limit in limits)
        parts.append(f"The quantifiable range is {low} to {high}{say.labels.unit(limits[0].unit_of)} ({say.size}).")
    return " ".join(filter(None, parts))


def _fit_size(say: Phrases) -> str:
    measures = say.model.headline.measures
    return (
        f"The fit has {say.size}."
        if numbers.known(measures.r_squared)
        else f"The fit is to {count(measures.n, 'row')}."
    )


def _prediction(point: Prediction, say: Phrases) -> str:
    at = ", ".join(f"{say.labels.short(name)} = {value}" for name, value in point.values.items())
    marked = ", which is extrapolated" if point.flag is Flag.EXTRAPOLATED else ""
    return f"At {at} the fit predicts {say.interval(point.own, say.unit)}{marked}."


def sentence_for(statement: Statement, say: Phrases) -> str:
    labels = say.labels
    spec = say.model.spec
    predictors = listing((labels.short(name) for name in spec.predictors), 5)
    if isinstance(statement, answers.OfDesign):
        return design_sentence(statement, say)
    match statement:
        case answers.Effect():
            return effect_sentence(statement, say)
        case answers.Equivalence():
            return equivalence_sentence(statement, say)
        case answers.ControlChart():
            return chart_sentence(statement, say)
        case answers.Repeats():
            return repeats_sentence(statement, say)
        case answers.SourcesUsed():
            return sources_sentence(statement)
        case answers.NoDoseEffect():
            return _no_dose_effect(statement, say)
        case answers.DoseResponse():
            return _dose_response(statement, say)
        case answers.SeveralCurves(same, differing):
            outcome = "differ" if same.found else "do not differ clearly"
            by = labels.short(spec.compare_by or "")
            where = f", in {listing(labels.coefficient(say.model, name) for name in differing)}" if differing else ""
            evidence = f"{numbers.p_clause(same.p_value)}; {say.size}"
            return f"The curves of {say.subject} {outcome} between the levels of {by} ({evidence}){where}."
        case answers.Dose(key):
            if key.value.flag is Flag.NO_EFFECT:
                return f"There is no {key.label}, as there is no dose effect."
            return f"The {key.label} is {_is(key.value, say)}."
        case answers.Potency(ratio, reference):
            return f"The potency of {ratio.level} relative to {reference} is {say.interval(ratio)}."
        case answers.CurveParameters():
            return _curve_parameters(statement, say)
        case answers.StandardCurve():
            return _standard_curve(say)
        case answers.ConstantResponse():
            return f"{say.subject} has the same value in every row, so there is nothing to explain."
        case answers.Level(value):
            kind = "The geometric mean of" if say.scale.transformed and say.scale.log_unit else "The estimate for"
            return f"{kind} {say.subject} is {say.interval(value, say.unit)}; {say.size}."
        case answers.Untested():
            return f"{say.subject} was fitted on {predictors}, but these rows allow no test ({say.size})."
        case answers.Separated(test):
            together = f"Together, {predictors} tell the outcomes apart without error ({say.test(test)}; {say.size})"
            return f"{together}, so their separate effects have no estimates."
        case answers.ThroughOrigin(test):
            fitted = f"{say.subject} was fitted on {predictors} with no intercept"
            return f"{fitted}, so the test is against zero ({say.test(test)}; {say.size})."
        case answers.Unclear(tests):
            named = (f"{labels.effect(test.term)} ({numbers.p_clause(test.p_value)})" for test in tests)
            return f"There is no clear effect of {listing(named, 6, 'or')}."
        case answers.Overall(adjusted):
            if say.model.is_exact:
                return f"The fit is exact (n = {say.model.headline.measures.n:,})."
            return f"Each effect allows for the others ({say.size})." if adjusted else _fit_size(say)
        case answers.Predicted(points):
            return " ".join(_prediction(point, say) for point in points)
        case answers.Derived(quantities):
            return " ".join(f"{quantity.quantity} is {_is(quantity, say)}." for quantity in quantities)
    assert_never(statement)


def result(model: ModelFindings, labels: Labels, level: float) -> str:
    say = Phrases(model, labels, level)
    text = " ".join(sentence_for(statement, say) for statement in model.answer)
    text = re.sub(r"(?<!\.)\.\.(?= |$)", ".", " ".join(text.split()))  # a name can end in a full stop
    if model.primary == "refit":
        text += f" This is the refit without {count(len(model.outliers), 'flagged row')}."
    return text


def checks_sentence(model: ModelFindings) -> str:
    """A check that finds nothing shows no more than that."""
    if model.failed or (model.repeats and model.repeats.are_few):
        return ""
    results = [check.result for check in model.headline.checks]
    passed = results.count(Result.PASS)
    if model.headline.flat_levels and not model.spec.compare_by:
        return ""
    if failed := results.count(Result.WARN):
        verb = "raises" if failed == 1 else "raise"
        return f"{failed} of {passed + failed} checks {verb} a concern, so read this with care."
    if passed < 3:
        return ""
    few = (
        ", though with so few rows they could find only a gross fault"
        if model.headline.measures.df_residual < _FEW_DF
        else ""
    )
    return f"The {passed} checks that apply raise no concern{few}."
