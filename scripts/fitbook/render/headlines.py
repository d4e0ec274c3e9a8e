"""The table `headlines`: what a reader wants first from each model, under the report's names, units and words."""

from collections.abc import Iterator
from math import nan
from typing import NamedTuple

from fitbook.render.calibration_tables import in_reading_order
from fitbook.results.estimates import INTERCEPT, Estimate, Role
from fitbook.results.findings import GroupFindings, ModelFindings
from fitbook.results.judgements import State
from fitbook.results.tidy import DatasetFindings
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark, unknown_remark
from fitbook.words import sentence

_MOST_TERMS = 30


class Headline(NamedTuple):
    """A number that the data do not support is left out, and the remark says why."""

    group: str
    model: str
    status: str
    result: str
    estimate: float = nan
    conf_low: float = nan
    conf_high: float = nan
    unit: str = ""
    remark: str = ""


def _values(model: ModelFindings, labels: Labels) -> Iterator[tuple[str, Estimate]]:
    found = model.headline
    if model.unknowns:
        pass  # a standard curve is there for its samples
    elif model.chart:
        yield "Signals in the latest run", Estimate(estimate=found.measures.latest_signals)
    elif model.repeats or found.equivalences:
        yield from ((key.label, key.value) for key in model.key_estimates)
    elif doses := [(key.label, key.value) for key in model.key_estimates if key.is_dose]:
        yield from doses
    elif model.own_results:
        yield from ((key.label, key.value) for key in model.own_results)
    elif ratios := found.of_role(Role.RATIO):
        name = sentence(model.link.ratio.replace("_", " "))
        yield from ((f"{name}, {labels.coefficient(model, each.term)}", each) for each in ratios[:_MOST_TERMS])
    else:
        terms = [each for each in found.coefficients if each.term != INTERCEPT] or found.coefficients
        scale = f", on the scale of {labels.response(model)}" if model.scale.transformed else ""
        scale = f", on the {model.link.scale} scale" if model.link.scale else scale
        yield from ((labels.coefficient(model, each.term) + scale, each) for each in terms[:_MOST_TERMS])
    yield from ((each.quantity, each) for each in found.of_role(Role.DERIVED))


def _of_model(model: ModelFindings, labels: Labels) -> Iterator[Headline]:
    status = model.status
    keys = status.group, model.name, status.status.value
    values: list[tuple[str, Estimate, str]]
    values = [(f"Sample {each.name}", each, unknown_remark(each, labels)) for each in in_reading_order(model.unknowns)]
    if model.failed or status.status is not State.OK:
        yield Headline(*keys, "No result", remark=status.message)
    else:
        values += [(name, value, remark(value, labels)) for name, value in _values(model, labels)]
    for name, value, words in values:
        numbers = (value.estimate, value.conf_low, value.conf_high) if value.printable else (nan, nan, nan)
        yield Headline(*keys, name, *numbers, labels.unit_of_value(model, value), words)


def _of_group(group: GroupFindings, labels: Labels) -> Iterator[Headline]:
    for model in group.models:
        if not model.passed_over:
            yield from _of_model(model, labels)
    for each in group.correlations:
        name = f"{sentence(each.method)} correlation of {labels.short(each.x)} and {labels.short(each.y)}"
        yield Headline(group.name, "", State.OK.value, name, each.estimate, each.conf_low, each.conf_high)


def headline_rows(findings: DatasetFindings, labels: Labels) -> list[tuple[object, ...]]:
    if findings.failure:
        return [Headline("", "", State.FAILED.value, "No result", remark=findings.failure.message)]
    return [row for group in findings.groups for row in _of_group(group, labels)]
