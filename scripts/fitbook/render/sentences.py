"""A model's result in plain sentences."""

from typing import NamedTuple

from fitbook.config.families import COUNTS, CURVES, SIGMOIDS
from fitbook.diagnose.verdicts import ALPHA
from fitbook.expressions.nodes import Name
from fitbook.findings import ModelFindings
from fitbook.render import numbers
from fitbook.render.labels import Labels
from fitbook.tables import Row
from fitbook.words import count, listing


class KeyEstimate(NamedTuple):
    label: str
    row: Row
    is_dose: bool


def key_estimates(model: ModelFindings, labels: Labels) -> list[KeyEstimate]:
    """What a reader would compare across groups or datasets."""
    doses = [row for row in model.rows("quantities") if row["quantity"][:2] in ("ED", "LD")]
    if doses and (model.spec.family in SIGMOIDS or not doses[len(doses) // 2]["flag"]):
        halfway = [row for row in doses if row["quantity"].split(":")[0][2:] == "50"] or doses[:1]
        return [KeyEstimate(row["quantity"].replace(":", " of ", 1), row, True) for row in halfway[:4]]
    terms = [row for row in model.rows("coefficients") if row["term"] != "(Intercept)"] or model.rows("coefficients")
    kind = "Slope on " if model.spec.family not in CURVES and len(terms) == 1 and bool(model.ranges) else ""
    return [KeyEstimate(kind + labels.coefficient(model, row["term"]), row, False) for row in terms[:3]]


def dose_unit(model: ModelFindings, labels: Labels) -> str:
    return labels.unit(model.spec.right if model.spec.family in SIGMOIDS else Name(model.spec.predictors[0]))


def instead_of_number(row: Row, model: ModelFindings, labels: Labels, noun: str = "dose") -> str:
    """What stands in a report for an estimate that the data do not support."""
    if row["flag"] == "extrapolated":
        lowest, highest = next(iter(model.ranges.values()))
        above, dilution = row["estimate"] > highest * row.get("dilution", 1), row.get("dilution", 1)
        bound = f"{numbers.significant((highest if above else lowest) * dilution, 4)}"
        bound = (bound.rstrip("0").rstrip(".") if "." in bound and "×" not in bound else bound) + dose_unit(
            model, labels
        )
        return f"{'above the highest' if above else 'below the lowest'} {noun}, {bound}" + (
            " with dilution" if dilution != 1 else ""
        )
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
    known_scale = model.spec.family in COUNTS and model.spec.errors != "quasi"
    name = f"χ²({df})" if known_scale else f"F({df}, {model.measures()['df_residual']})"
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
    step = f"per{labels.unit(part) or ' unit'} of {labels.of(part)}"
    evidence = f"{numbers.p_clause(row['p_value'])}; {_size(model)}" if numbers.known(row["p_value"]) else _size(model)
    unit = labels.unit(model.spec.response)
    if row["p_value"] >= ALPHA:
        return (
            f"{response} shows no clear trend with {labels.of(part)}: "
            f"the slope is {with_interval(row, level, unit)} {step} ({evidence})."
        )
    if row["estimate"] < 0:
        row = row | {
            "estimate": -row["estimate"],
            "conf_low": -row["conf_high"],
            "conf_high": -row["conf_low"],
            "falls": True,
        }
    return (
        f"{response} {'falls' if 'falls' in row else 'rises'} by {with_interval(row, level, unit)} {step} ({evidence})."
    )


def _terms(model: ModelFindings, labels: Labels, level: float) -> str:
    response, measures, tests = labels.response(model), model.measures(), model.rows("anova")[:-1]
    if not numbers.known(measures.get("p_value")):
        overall = (
            "The tests are not defined"
            if tests
            else f"The estimate is {with_interval(model.rows('coefficients')[0], level)}"
        )
        return f"{overall} for {response} ({_size(model)})."
    evidence = f"{_test(model, measures, measures['df_model'])}; {_size(model)}"
    predictors = listing((labels.short(name) for name in model.spec.predictors), 5)
    if "(Intercept)" not in model.term_parts:
        return (
            f"{response} was fitted on {predictors} with no intercept, "
            f"so the overall test is against zero ({evidence})."
        )
    welch = [row for row in model.rows("checks") if row["check"] == "welch"]
    if welch and any(row["check"] == "levene" and row["result"] != "pass" for row in model.rows("checks")):
        measures, evidence = (
            welch[0],
            f"Welch's F = {numbers.statistic(welch[0]['statistic'])}, {numbers.p_clause(welch[0]['p_value'])}; "
            f"{_size(model)}",
        )
    means = [row for row in model.rows("means") if numbers.known(row["estimate"])]
    one_way = len(tests) == 1 and means
    if measures["p_value"] >= ALPHA:
        return (
            f"{response} shows no clear {'difference between the levels of' if one_way else 'relation to'} "
            f"{predictors} ({evidence})."
        )
    if one_way:
        low, high = (pick(means, key=lambda row: row["estimate"]) for pick in (min, max))
        unit = labels.unit(model.spec.response)
        return (
            f"{response} differs between the levels of {predictors} ({evidence}). "
            f"The mean is highest for {high['level']}, "
            f"at {numbers.estimate(high)}{unit}, and lowest for {low['level']}, at {numbers.estimate(low)}{unit}."
        )
    text = (
        f"{response} varies with {predictors}{' taken together' if len(model.spec.predictors) > 1 else ''} "
        f"({evidence})."
    )
    for significant, lead in ((True, "Clear effects"), (False, "No clear effect")) if len(tests) > 1 else ():
        chosen = [row for row in tests if numbers.known(row.get("p_value")) and (row["p_value"] < ALPHA) == significant]
        if chosen := [f"{labels.effect(row['term'])} ({numbers.p_clause(row['p_value'])})" for row in chosen]:  # type: ignore[misc]
            text += f" {lead}: {listing(chosen, 5)}."
    slopes = [row for row in model.rows("checks") if row["check"] == "equal_slopes" and row["result"] != "skipped"]
    return text + (f" {min(slopes, key=lambda row: row['p_value'])['verdict']}" if slopes else "")


def unknowns_sentence(rows: list[Row]) -> str:
    within = sum(not row["flag"] for row in rows)
    return f" {within:,} of {count(len(rows), 'unknown')} could be read within the standards." if rows else ""


def result(model: ModelFindings, labels: Labels, level: float) -> str:
    if model.failed:
        return f"The model could not be fitted. {model.status['message']}"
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
