"""The order of a dataset's groups, and their table and gallery."""

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.render.document import Figure, TableBlock
from fitbook.render.figures.chart import THIRD
from fitbook.render.figures.fits import fit_figure
from fitbook.render.tabulate import ESTIMATE, R_SQUARED, SIZE, confidence, number, tabulate, whole, words
from fitbook.results.answers import KeyEstimate
from fitbook.results.estimates import Flag
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import State
from fitbook.results.series import Trend
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import one_limit, remark

_OTHER_SCALE = 30  # from the residual SD of the quieter groups to that of the noisier ones


class _Standing(IntEnum):
    """What is known of a group's dose, in the order of the table. Only the first kind has a rank."""

    RANKED = auto()
    ABOVE_A_LIMIT = auto()
    NOT_DETERMINED = auto()
    NO_EFFECT = auto()
    NO_FIT = auto()


class _Potency(NamedTuple):
    standing: _Standing
    order: float = 0  # among those of the same standing


def _potency(model: ModelFindings, key: KeyEstimate | None) -> _Potency:
    """Most potent first. One that is only known to be below a dose stands at that dose."""
    if key is None:
        return _Potency(_Standing.NO_FIT, -model.status.severity)
    value = key.value
    if not value.flag or numbers.known(value.at_most):
        return _Potency(_Standing.RANKED, value.at_most if value.flag else value.estimate)
    if numbers.known(value.at_least):
        return _Potency(_Standing.ABOVE_A_LIMIT, value.at_least)
    return _Potency(_Standing.NO_EFFECT if value.flag is Flag.NO_EFFECT else _Standing.NOT_DETERMINED)


class SmallPlot(NamedTuple):
    """A plot of the gallery, still to be drawn."""

    model: ModelFindings
    trend: Trend
    name: str
    title: str
    link: str
    shared: Floats | None  # the range of responses that it has in common with the others

    def draw(self, labels: Labels, level: float) -> Figure:
        figure = fit_figure(self.model, self.trend, labels, level, THIRD, self.title, self.shared)
        return replace(figure, name=self.name, link=self.link)


class GroupOrder:
    """One model in all groups: by potency if they have doses, and otherwise as they come, with failures first."""

    def __init__(self, models: Mapping[str, ModelFindings], keys: Mapping[str, KeyEstimate], labels: Labels) -> None:
        self.models = models
        self.keys = keys
        self.labels = labels
        self.first = next(iter(keys.values()), None)
        self.by_potency = bool(self.first and self.first.is_dose)
        self.ranks: dict[str, int] = {}
        if self.by_potency:
            potencies = {group: _potency(model, keys.get(group)) for group, model in models.items()}
            self.order = sorted(models, key=potencies.__getitem__)
            ranked = (group for group in self.order if potencies[group].standing is _Standing.RANKED)
            self.ranks = {group: rank for rank, group in enumerate(ranked, 1)}
        else:
            self.order = sorted(models, key=lambda group: models[group].status.severity)

    def _remark(self, group: str) -> str:
        key = self.keys.get(group)
        if self.models[group].status.message or not key:
            return self.models[group].status.message
        return one_limit(key.value, self.labels) or remark(key.value, self.labels)

    def table(self, caption: str, by: str, level: float, links: Mapping[str, str], with_ranks: bool) -> TableBlock:
        models = self.models
        values = {group: key.value for group, key in self.keys.items()}
        measures = {group: model.headline.measures for group, model in models.items() if not model.failed}
        ranks = self.ranks if with_ranks else {}
        header = self.labels.with_unit(models[next(iter(values))], self.first) if self.first else ""
        trouble = any(model.status.status is not State.OK for model in models.values())
        columns = [
            words(by, str),
            whole("Rank", ranks.get),
            ESTIMATE.titled(header).of(values.get),
            confidence(level).of(values.get),
            words("Status", lambda group: models[group].status.status.value if trouble else ""),
            words("Remark", self._remark),
            SIZE.of(measures.get),
            R_SQUARED.of(measures.get),
            number("Adjusted p", lambda row: row.p_adjusted, numbers.p_value).of(measures.get),
            whole("Warnings", lambda group: len(models[group].warnings) if group in measures else None),
        ]
        table = tabulate(
            caption,
            self.order,
            columns,
            marked=lambda group: models[group].status.status is not State.OK,
            most=len(models),
        )
        return replace(table, links=[links[group] for group in self.order], is_list=True)

    def _title(self, group: str) -> str:
        model = self.models[group]
        key = self.keys.get(group)
        if model.status.status is not State.OK:
            return f"{group} ({model.status.status})"
        if not (key and key.is_dose) or key.value.flag:
            return group
        return f"{group}: {numbers.estimate(key.value)}{self.labels.unit(key.value.unit_of)}"

    @cached_property
    def shares_an_axis(self) -> bool:
        """Dose-response curves do, so that a flat one looks flat, unless their scatter shows them on other scales."""
        scatters = [model.headline.measures.sigma for model in self.models.values() if not model.failed]
        low, high = np.quantile(scatters or [0], [0.1, 0.9])
        return self.by_potency and not high > _OTHER_SCALE * low

    def gallery(self, name: str, links: Mapping[str, str]) -> list[SmallPlot]:
        series = {group: self.models[group].series for group in self.order}
        trends = {group: own.trends[0] for group, own in series.items() if own and len(own.trends) == 1}
        shared = None
        if self.shares_an_axis and trends:
            responses = np.concatenate([trend.dots.y for trend in trends.values()])
            shared = np.array([np.nanmin(responses), np.nanmax(responses)])
        return [
            SmallPlot(self.models[group], trend, f"{group}-{name}-small", self._title(group), links[group], shared)
            for group, trend in trends.items()
        ]
