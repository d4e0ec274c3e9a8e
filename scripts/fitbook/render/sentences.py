"""A model's answer in plain sentences."""

from dataclasses import replace
from typing import assert_never

from fitbook.expressions.nodes import Name
from fitbook.results import answers
from fitbook.results.answers import KeyEstimate, Statement
from fitbook.results.estimates import Flag, Unknown
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Result
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.numbers import with_interval
from fitbook.wording.remarks import remark
from fitbook.words import count, listing

_TIME_UNITS = {"date": "day", "datetime": "second", "time": "second"}


class Sentences:
    def __init__(self, model: ModelFindings, labels: Labels, level: float) -> None:
        self.model = model
        self.labels = labels
        self.level = level
        self.measures = model.headline.measures
        self.response = labels.response(model)
        self.predictors = listing((labels.short(name) for name in model.spec.predictors), 5)

    @property
    def test(self) -> str:
        own = self.measures
        name = f"χ²({own.df_model})" if self.model.distribution.known_scale else f"F({own.df_model}, {own.df_residual})"
        return f"{name} = {numbers.statistic(own.statistic)}, {numbers.p_clause(own.p_value)}"

    @property
    def size(self) -> str:
        rows = f"n = {self.measures.n:,}"
        if not numbers.known(self.measures.r_squared):
            return rows
        return (
            f"{'uncentred ' if self.model.through_origin else ''}R² = {numbers.share(self.measures.r_squared)}, {rows}"
        )

    def _dose(self, key: KeyEstimate) -> str:
        if key.value.flag is Flag.NO_EFFECT:
            return f"The {key.label} does not exist: there is no dose effect."
        if key.value.flag:
            return f"The {key.label} is {remark(key.value, self.labels)}."
        return f"The {key.label} is {with_interval(key.value, self.level, self.labels.unit(key.value.unit_of))}."

    def _dose_response(self, curve: answers.DoseResponse) -> str:
        dose = self.labels.of(self.model.spec.right)
        last, first = ("falls", "rises") if curve.falls else ("rises", "falls")
        if not curve.turn:
            return f"{self.response} {last} with {dose} ({self.size})."
        turn = with_interval(curve.turn, self.level, self.labels.unit(curve.turn.unit_of))
        return f"{self.response} {first} with {dose} up to {turn}, and then {last} ({self.size})."

    def _slope(self, slope: answers.Slope) -> str:
        row = slope.coefficient
        (part,) = self.model.term_parts[row.term]
        predictor = self.labels.of(part)
        clock = _TIME_UNITS.get(self.model.kinds[part.name]) if isinstance(part, Name) else None
        step = f"per {clock}" if clock else f"per{self.labels.unit(part) or ' unit'} of {predictor}"
        evidence = f"{numbers.p_clause(row.p_value)}; {self.size}" if numbers.known(row.p_value) else self.size
        unit = self.labels.unit(self.model.spec.response)
        if not slope.clear:
            size = with_interval(row, self.level, unit)
            return f"{self.response} shows no clear trend with {predictor}: the slope is {size} {step} ({evidence})."
        if falls := row.estimate < 0:
            row = replace(row, estimate=-row.estimate, conf_low=-row.conf_high, conf_high=-row.conf_low)
        size = with_interval(row, self.level, unit)
        return f"{self.response} {'falls' if falls else 'rises'} by {size} {step} ({evidence})."

    def _groups(self, groups: answers.GroupDifference) -> str:
        factor = self.labels.effect(groups.term)
        test = self.test
        if welch := groups.welch:
            test = f"Welch's F = {numbers.statistic(welch.statistic)}, {numbers.p_clause(welch.p_value)}"
        if not groups.clear:
            return f"{self.response} shows no clear difference between the levels of {factor} ({test}; {self.size})."
        unit = self.labels.unit(self.model.spec.response)
        high, low = (f"{mean.level}, at {numbers.estimate(mean)}{unit}" for mean in (groups.highest, groups.lowest))
        return (
            f"{self.response} differs between the levels of {factor} ({test}; {self.size}). "
            f"The mean is highest for {high}, and lowest for {low}."
        )

    def say(self, statement: Statement) -> str:
        response = self.response
        labels = self.labels
        spec = self.model.spec
        match statement:
            case answers.NoDoseEffect():
                test = self.test if numbers.known(self.measures.p_value) else "it does not vary"
                evidence = f"{test}; n = {self.measures.n:,}"
                return f"{response} shows no dose effect of {labels.of(spec.right)} ({evidence}), so there is no ED50."
            case answers.DoseResponse():
                return self._dose_response(statement)
            case answers.SeveralCurves():
                by = labels.short(spec.compare_by or "")
                return f"{response} was fitted against {labels.of(spec.right)} for each {by} ({self.size})."
            case answers.Dose(key):
                return self._dose(key)
            case answers.Potency(ratio, reference):
                return f"The potency of {ratio.level} relative to {reference} is {with_interval(ratio, self.level)}."
            case answers.Parameters(rows):
                values = (f"{labels.coefficient(self.model, r.term)} = {with_interval(r, self.level)}" for r in rows)
                return f"The curve of {response} has {listing(values, 4)}; {self.size}."
            case answers.ConstantResponse():
                return f"{response} has the same value in every row, so there is nothing to explain."
            case answers.Level(row):
                return f"The estimate for {response} is {with_interval(row, self.level)}; {self.size}."
            case answers.Slope():
                return self._slope(statement)
            case answers.Untested():
                return (
                    f"{response} was fitted on {self.predictors}, but these rows allow no overall test ({self.size})."
                )
            case answers.ThroughOrigin():
                fitted = f"{response} was fitted on {self.predictors} with no intercept"
                return f"{fitted}, so the test is against zero ({self.test}; {self.size})."
            case answers.GroupDifference():
                return self._groups(statement)
            case answers.Relation(clear):
                if not clear:
                    return f"{response} shows no clear relation to {self.predictors} ({self.test}; {self.size})."
                together = " taken together" if len(spec.predictors) > 1 else ""
                return f"{response} varies with {self.predictors}{together} ({self.test}; {self.size})."
            case answers.Effects(tests, clear):
                named = (f"{labels.effect(test.term)} ({numbers.p_clause(test.p_value)})" for test in tests)
                return f"{'Clear effects' if clear else 'No clear effect'}: {listing(named, 5)}."
            case answers.Finding(check):
                return check.verdict
        assert_never(statement)


def unknowns_sentence(unknowns: list[Unknown]) -> str:
    within = sum(not unknown.flag for unknown in unknowns)
    return f" {within:,} of {count(len(unknowns), 'unknown')} could be read within the standards." if unknowns else ""


def result(model: ModelFindings, labels: Labels, level: float) -> str:
    text = " ".join(map(Sentences(model, labels, level).say, model.answer))
    text += unknowns_sentence(model.headline.unknowns)
    if model.primary == "refit":
        text += f" This is the refit without {count(len(model.outliers), 'flagged row')}."
    return text


def checks_sentence(model: ModelFindings) -> str:
    results = [check.result for check in model.headline.checks]
    passed = results.count(Result.PASS)
    if failed := results.count(Result.WARN):
        verb = "raises" if failed == 1 else "raise"
        return f"{failed} of {passed + failed} checks {verb} a concern, so read this with care."
    return "" if model.headline.flat_levels or passed < 3 else f"All {passed} checks that apply were passed."
