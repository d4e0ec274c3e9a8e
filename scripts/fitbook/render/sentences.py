"""A model's result in plain sentences."""

import re
from typing import NamedTuple

from fitbook.config.families import COUNTS, CURVES, SIGMOIDS
from fitbook.diagnose.verdicts import ALPHA
from fitbook.expressions.nodes import Name
from fitbook.findings import ModelFindings
from fitbook.render import numbers
from fitbook.render.labels import Labels
from fitbook.tables import Row
from fitbook.words import count, listing

_TIME_UNITS = {"date": "day", "datetime": "second", "time": "second"}


class KeyEstimate(NamedTuple):
    label: str
    row: Row
    is_dose: bool


def _is_toxicity(model: ModelFindings) -> bool:
    """Any binomial model of one number has a halfway point, but only for a dose does it deserve the headline."""
    return (
        "ed" in model.spec.model_fields_set or re.search("dos|conc|log", model.spec.formula, re.IGNORECASE) is not None
    )


def key_estimates(model: ModelFindings, labels: Labels) -> list[KeyEstimate]:
    """What a reader would compare across groups or datasets."""
    doses = [row for row in model.rows("quantities") if row["quantity"][:2] in ("ED", "LD")]
    if doses and (model.spec.family in SIGMOIDS or (_is_toxicity(model) and not doses[len(doses) // 2]["flag"])):
        halfway = [row for row in doses if row["quantity"].split(":")[0][2:] == "50"] or doses[:1]
        return [KeyEstimate(row["quantity"].replace(":", " of ", 1), row, True) for row in halfway[:4]]
    terms = [row for row in model.rows("coefficients") if row["term"] != "(Intercept)"] or model.rows("coefficients")
    kind = "Slope on " if model.spec.family not in CURVES and len(terms) == 1 and model.ranges else ""
    return [KeyEstimate(kind + labels.coefficient(model, row["term"]), row, False) for row in terms[:3]]


def dose_unit(model: ModelFindings, labels: Labels) -> str:
    return labels.unit(model.spec.right if model.spec.family in SIGMOIDS else Name(model.spec.predictors[0]))


def _beyond_the_range(row: Row, model: ModelFindings, labels: Labels, noun: str) -> str:
    dilution = row.get("dilution", 1)
    lowest, highest = (end * dilution for end in next(iter(model.ranges.values())))
    side, bound = ("above the highest", highest) if row["estimate"] > highest else ("below the lowest", lowest)
    text = f"{side} {noun}, {numbers.plain(float(f'{bound:.4g}'))}{dose_unit(model, labels)}"
    return text if dilution == 1 else f"{text} with dilution"


def instead_of_number(row: Row, model: ModelFindings, labels: Labels, noun: str = "dose") -> str:
    """What stands in a report for an estimate that the data do not support."""
    if row["flag"] == "extrapolated":
        return _beyond_the_range(row, model, labels, noun)
    return {
        "no_effect": "no dose effect" if noun == "dose" else "the standards show no trend",
        "poorly_determined": "not determined by these data",
        "off_curve": "never reached by the curve",
        "missing": "no reading",
        "aliased": "aliased",
    }[row["flag"]]


def with_interval(row: Row, level: float, unit: str = "") -> str:
    interval = numbers.interval(row)
    return (
        numbers.estimate(row)
        + unit
        + (f" ({numbers.percent(level)} CI {interval})" if interval != numbers.NONE else "")
    )


def _test(model: ModelFindings, row: Row, df: int) -> str:
    name = f"χ²({df})" if model.spec.has_known_scale else f"F({df}, {model.measures()['df_residual']})"
    return f"{name} = {numbers.statistic(row['statistic'])}, {numbers.p_clause(row['p_value'])}"


def _size(model: ModelFindings) -> str:
    measures = model.measures()
    uncentred = "uncentred " if model.spec.family not in CURVES and "(Intercept)" not in model.term_parts else ""
    return (
        f"{uncentred}R² = {numbers.share(measures['r_squared'])}, " if "r_squared" in measures else ""
    ) + f"n = {measures['n']:,}"


def _doses(model: ModelFindings, labels: Labels, level: float) -> str:
    text = ""
    for label, row, is_dose in key_estimates(model, labels):
        if is_dose and row["flag"] == "no_effect":
            text += f" The {label} does not exist: there is no dose effect."
        elif is_dose and row["flag"]:
            text += f" The {label} is {instead_of_number(row, model, labels)}."
        elif is_dose:
            text += f" The {label} is {with_interval(row, level, dose_unit(model, labels))}."
    return text


def _sigmoid(model: ModelFindings, labels: Labels, level: float) -> str:
    response, dose, measures = labels.response(model), labels.of(model.spec.right), model.measures()
    if not measures["equation"] and not model.spec.compare_by:
        test = (
            _test(model, measures, measures["df_model"]) if numbers.known(measures["p_value"]) else "it does not vary"
        )
        return f"{response} shows no dose effect of {dose} ({test}; n = {measures['n']:,}), so there is no ED50."
    if not model.spec.compare_by:
        values = model.spec.fixed | {row["term"]: row["estimate"] for row in model.rows("coefficients")}
        falls = (values["b"] * (values.get("d", 1) - values.get("c", 0)) > 0) != model.spec.family.startswith("W2")
        return f"{response} {'falls' if falls else 'rises'} with {dose} ({_size(model)}).{_doses(model, labels, level)}"
    ratios = [row for row in model.rows("quantities") if row["quantity"].startswith("potency:") and not row["flag"]]
    reference = model.rows("quantities")[0]["level"] if ratios else ""
    text = f"{response} was fitted against {dose} for each {labels.short(model.spec.compare_by)} ({_size(model)})."
    text += _doses(model, labels, level)
    return text + "".join(
        f" The potency of {row['level']} relative to {reference} is {with_interval(row, level)}." for row in ratios[:3]
    )


def _slope(model: ModelFindings, labels: Labels, level: float, row: Row) -> str:
    (part,), response = model.term_parts[row["term"]], labels.response(model)
    clock = _TIME_UNITS.get(model.kinds[part.name]) if isinstance(part, Name) else None
    step = f"per {clock}" if clock else f"per{labels.unit(part) or ' unit'} of {labels.of(part)}"
    evidence = f"{numbers.p_clause(row['p_value'])}; {_size(model)}" if numbers.known(row["p_value"]) else _size(model)
    unit = labels.unit(model.spec.response)
    if row["p_value"] >= ALPHA:
        slope = with_interval(row, level, unit)
        return f"{response} shows no clear trend with {labels.of(part)}: the slope is {slope} {step} ({evidence})."
    if falls := row["estimate"] < 0:
        row = row | {"estimate": -row["estimate"], "conf_low": -row["conf_high"], "conf_high": -row["conf_low"]}
    return f"{response} {'falls' if falls else 'rises'} by {with_interval(row, level, unit)} {step} ({evidence})."


def welch_test(model: ModelFindings) -> Row | None:
    """Welch's test, if it takes the place of the F test because the variances differ."""
    checks = {row["check"]: row for row in model.rows("checks")}
    return checks["welch"] if "welch" in checks and checks["levene"]["result"] in ("warn", "info") else None


def _one_way(model: ModelFindings, labels: Labels, means: list[Row]) -> str:
    response, factor, measures = labels.response(model), labels.effect(means[0]["term"]), model.measures()
    test, p_value = _test(model, measures, measures["df_model"]), measures["p_value"]
    if welch := welch_test(model):
        p_value = welch["p_value"]
        test = f"Welch's F = {numbers.statistic(welch['statistic'])}, {numbers.p_clause(p_value)}"
    if p_value >= ALPHA:
        return f"{response} shows no clear difference between the levels of {factor} ({test}; {_size(model)})."
    ends = (pick(means, key=lambda row: row["estimate"]) for pick in (max, min))
    high, low = (f"{row['level']}, at {numbers.estimate(row)}{labels.unit(model.spec.response)}" for row in ends)
    return (
        f"{response} differs between the levels of {factor} ({test}; {_size(model)}). "
        f"The mean is highest for {high}, and lowest for {low}."
    )


def _effects(model: ModelFindings, labels: Labels) -> str:
    tests = [row for row in model.rows("anova") if numbers.known(row.get("p_value"))]
    text = ""
    for lead, significant in (("Clear effects", True), ("No clear effect", False)):
        chosen = [row for row in tests if (row["p_value"] < ALPHA) == significant]
        if named := [f"{labels.effect(row['term'])} ({numbers.p_clause(row['p_value'])})" for row in chosen]:
            text += f" {lead}: {listing(named, 5)}."
    slopes = [row for row in model.rows("checks") if row["check"] == "equal_slopes" and row["result"] != "skipped"]
    return text + (f" {min(slopes, key=lambda row: row['p_value'])['verdict']}" if slopes else "")


def _terms(model: ModelFindings, labels: Labels, level: float) -> str:
    response, measures, terms = labels.response(model), model.measures(), len(model.rows("anova")) - 1
    predictors = listing((labels.short(name) for name in model.spec.predictors), 5)
    if not terms:
        return f"The estimate for {response} is {with_interval(model.rows('coefficients')[0], level)}; {_size(model)}."
    if not numbers.known(measures.get("p_value")):
        return f"{response} was fitted on {predictors}, but these rows allow no overall test ({_size(model)})."
    evidence = f"{_test(model, measures, measures['df_model'])}; {_size(model)}"
    if "(Intercept)" not in model.term_parts:
        return f"{response} was fitted on {predictors} with no intercept, so the test is against zero ({evidence})."
    if terms == 1 and (means := [row for row in model.rows("means") if numbers.known(row["estimate"])]):
        return _one_way(model, labels, means)
    if measures["p_value"] >= ALPHA:
        return f"{response} shows no clear relation to {predictors} ({evidence})."
    together = " taken together" if len(model.spec.predictors) > 1 else ""
    return f"{response} varies with {predictors}{together} ({evidence}).{_effects(model, labels) if terms > 1 else ''}"


def unknowns_sentence(rows: list[Row]) -> str:
    within = sum(not row["flag"] for row in rows)
    return f" {within:,} of {count(len(rows), 'unknown')} could be read within the standards." if rows else ""


def result(model: ModelFindings, labels: Labels, level: float) -> str:
    family, terms = model.spec.family, [row for row in model.rows("coefficients") if row["term"] != "(Intercept)"]
    if family in SIGMOIDS:
        text = _sigmoid(model, labels, level)
    elif family in CURVES:
        values = (f"{labels.coefficient(model, row['term'])} = {with_interval(row, level)}" for row in terms)
        text = f"The curve of {labels.response(model)} has {listing(values, 4)}; {_size(model)}."
    elif "r_squared" not in model.measures() and family in ("linear", "polynomial"):
        text = f"{labels.response(model)} has the same value in every row, so there is nothing to explain."
    elif (
        len(terms) == 1
        and model.ranges
        and len(model.term_parts[terms[0]["term"]]) == 1
        and family not in COUNTS
        and not terms[0]["flag"]
    ):
        text = _slope(model, labels, level, terms[0])
    else:
        text = _terms(model, labels, level) + (_doses(model, labels, level) if family == "binomial" else "")
    text += unknowns_sentence(model.rows("unknowns"))
    if model.primary == "refit":
        text += f" This is the refit without {count(len(model.rows('outliers')), 'flagged row')}."
    return text
