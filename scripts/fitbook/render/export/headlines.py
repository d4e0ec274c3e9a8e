"""The table `headlines`: what a reader wants first from each model, under the report's names, units and words."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import NamedTuple

from fitbook.diagnose.headlines import headline_values
from fitbook.render.calibration_tables import in_reading_order
from fitbook.results.estimates import Estimate
from fitbook.results.findings import GroupFindings, ModelFindings
from fitbook.results.judgements import State, Status
from fitbook.results.tidy import Tables
from fitbook.tables import HEADLINES
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark, unknown_remark
from fitbook.words import sentence


class Headline(NamedTuple):
    """A number that the data do not support is left out, and the remark says why."""

    status: State
    result: str
    estimate: float = nan
    conf_low: float = nan
    conf_high: float = nan
    unit: str = ""
    remark: str = ""


def no_result(status: Status) -> Headline:
    return Headline(status.status, "No result", remark=status.message)


def _of_model(model: ModelFindings, labels: Labels) -> Iterator[Headline]:
    state = model.status.status
    values: list[tuple[str, Estimate, str]] = []
    if model.unknowns:
        samples = in_reading_order(model.unknowns)
        values += [(f"Sample {each.name}", each, unknown_remark(each, labels)) for each in samples]
    if model.failed or state is not State.OK:
        yield no_result(model.status)
    else:
        values += [(name, value, remark(value, labels)) for name, value in headline_values(model, labels)]
    for name, value, words in values:
        numbers = (value.estimate, value.conf_low, value.conf_high) if value.printable else (nan, nan, nan)
        yield Headline(state, name, *numbers, labels.unit_of_value(model, value), words)


def _of_correlations(group: GroupFindings, labels: Labels) -> Iterator[Headline]:
    for each in group.correlations:
        name = f"{sentence(each.method)} correlation of {labels.short(each.x)} and {labels.short(each.y)}"
        yield Headline(State.OK, name, each.estimate, each.conf_low, each.conf_high)


def add_headlines(tables: Tables, groups: Sequence[GroupFindings], labels: Labels) -> None:
    for group in groups:
        for model in group.models:
            if not model.passed_over:
                tables.add(HEADLINES, (group.name, model.name), list(_of_model(model, labels)))
        if group.correlations:
            tables.add(HEADLINES, (group.name, ""), list(_of_correlations(group, labels)))
