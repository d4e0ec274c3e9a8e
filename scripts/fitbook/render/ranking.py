"""The order of a dataset's groups, and their table and gallery."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fitbook.render.document import Figure, TableBlock
from fitbook.render.figures.chart import THIRD
from fitbook.render.figures.fits import fit_figure
from fitbook.render.tabulate import ESTIMATE, R_SQUARED, SIZE, confidence, number, tabulate, whole, words
from fitbook.results.answers import KeyEstimate
from fitbook.results.estimates import Flag
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import State
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import one_limit, remark


def _potency(model: ModelFindings, key: KeyEstimate | None) -> tuple[int, float]:
    """Most potent first. One that is only known to be below a dose stands at that dose, and a rejected fit is last."""
    if key is None:
        return 4, -model.status.severity
    value = key.value
    if not value.flag or numbers.known(value.at_most):
        return 0, value.at_most if value.flag else value.estimate
    if numbers.known(value.at_least):
        return 1, value.at_least
    return 3 if value.flag is Flag.NO_EFFECT else 2, 0


class RankedGroups:
    """One model in all groups: by potency if they have doses, and otherwise as they come, with failures first."""

    def __init__(self, models: Mapping[str, ModelFindings], keys: Mapping[str, KeyEstimate], labels: Labels) -> None:
        self.models = models
        self.keys = keys
        self.labels = labels
        self.first = next(iter(keys.values()), None)
        self.by_potency = bool(self.first and self.first.is_dose)
        if self.by_potency:
            self.order = sorted(models, key=lambda group: _potency(models[group], keys.get(group)))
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
        ranked = [g for g in self.order if g in values and _potency(models[g], self.keys[g])[0] == 0]
        ranks = {group: rank for rank, group in enumerate(ranked, 1)} if self.by_potency and with_ranks else {}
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

    def gallery(self, name: str, level: float, links: Mapping[str, str]) -> list[Figure]:
        """Dose-response curves share one response axis, so that a flat one looks flat."""
        series = {group: self.models[group].series for group in self.order}
        trends = {group: own.trends[0] for group, own in series.items() if own and len(own.trends) == 1}
        shared = None
        if self.by_potency and trends:
            responses = np.concatenate([trend.dots.y for trend in trends.values()])
            shared = np.array([np.nanmin(responses), np.nanmax(responses)])
        figures = []
        for group, trend in trends.items():
            figure = fit_figure(self.models[group], trend, self.labels, level, THIRD, self._title(group), shared)
            figures.append(replace(figure, name=f"{group}-{name}-small", link=links[group]))
        return figures
