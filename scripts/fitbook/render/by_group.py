"""The overview of a dataset whose models were fitted to each of several groups."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fitbook.render.calibration_tables import unknowns_tables
from fitbook.render.document import Block, Figure, Figures, Paragraph, TableBlock
from fitbook.render.figures.chart import THIRD
from fitbook.render.figures.fits import fit_figure
from fitbook.render.figures.groups import forest_figure
from fitbook.render.sentences import unknowns_sentence
from fitbook.render.tabulate import ESTIMATE, R_SQUARED, SIZE, confidence, number, tabulate, whole, words
from fitbook.results.answers import KeyEstimate
from fitbook.results.estimates import Estimate, Flag
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import Concern, State
from fitbook.results.measures import ALPHA
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark
from fitbook.words import count, listing


class AcrossGroups:
    """One model in all groups."""

    def __init__(self, name: str, groups: list[GroupFindings], by: str, labels: Labels, level: float) -> None:
        self.name = name
        self.by = by
        self.labels = labels
        self.level = level
        self.models = {group.name: model for group in groups for model in group.models if model.name == name}
        self.fits = {group: model.headline for group, model in self.models.items() if not model.failed}
        self.estimates: dict[str, dict[str, KeyEstimate]] = {}
        for group, model in self.models.items():
            for key in model.key_estimates if model.status.status is State.OK else ():
                self.estimates.setdefault(key.label, {})[group] = key

    def _named(self, group: str) -> str:
        """A bare number needs its column's name."""
        return group if any(map(str.isalpha, group)) else f"{self.by} {group}"

    def _range(self, label: str, found: dict[str, KeyEstimate]) -> Iterator[str]:
        usable = {group: key.value for group, key in found.items() if not key.value.flag}
        if ranked := sorted(usable, key=lambda group: usable[group].estimate):
            unit = self.labels.unit(usable[ranked[0]].unit_of)
            low, high = (
                f"{numbers.estimate(usable[group])}{unit} ({self._named(group)})" for group in (ranked[0], ranked[-1])
            )
            yield f"{label} runs from {low} to {high}." if len(ranked) > 1 else f"{label} is {low}."
        if flat := sum(key.value.flag is Flag.NO_EFFECT for key in found.values()):
            yield f"There is no dose effect in {count(flat, 'group')}."
        if unsupported := len(found) - len(usable) - flat:
            yield f"In {count(unsupported, 'group')} the data do not support a value."

    def sentence(self) -> str:
        states = Counter(model.status.status for model in self.models.values())
        trouble = listing(f"{states[state]:,} {state}" for state in (State.FAILED, State.REJECTED) if states[state])
        size = count(len(self.models), "group") + (f", of which {trouble}" if trouble else "")
        parts = [f"Model {self.name} was fitted to each {self.by}: {size}."]
        if self.estimates and not any(model.unknowns for model in self.models.values()):
            parts += self._range(*next(iter(self.estimates.items())))
        unknowns = [unknown for model in self.models.values() for unknown in model.unknowns]
        parts.append(unknowns_sentence(unknowns) if unknowns else self._survivors())
        return " ".join(filter(None, parts))

    def _survivors(self) -> str:
        tested = [fit.measures for fit in self.fits.values() if numbers.known(fit.measures.p_adjusted)]
        if len(tested) < 2:
            return ""
        clear = sum(measures.p_value < ALPHA for measures in tested)
        text = f"The model as a whole has p < 0.05 in {clear:,} of {count(len(tested), 'group')}"
        if clear:
            survivors = sum(measures.p_adjusted < ALPHA for measures in tested)
            text += f", and in {survivors:,} once p is adjusted for their number"
        return f"{text}."

    def warnings(self, named: bool) -> list[Concern]:
        """Each warning once, with the groups that have it."""
        groups: dict[Concern, list[str]] = {}
        for group, model in self.models.items():
            for concern in () if model.passed_over else model.warnings:
                groups.setdefault(concern, []).append(group)
        prefix = f"{self.name}, " if named else ""
        return [concern.about(f"{prefix}{self.by} {listing(names, 4)}") for concern, names in groups.items()]

    def unknowns(self) -> list[TableBlock]:
        return unknowns_tables(
            {group: model.unknowns for group, model in self.models.items()}, self.labels, self.level, self.by
        )

    def _figure(self, label: str, usable: dict[str, KeyEstimate]) -> Figure:
        names = list(usable)
        first = usable[names[0]]
        if first.is_dose:
            names.sort(key=lambda group: usable[group].value.estimate)
        unit = self.labels.unit(first.value.unit_of).strip()
        caption = f"{label} of model {self.name} for each {self.by}, with {numbers.percent(self.level)} intervals."
        if absent := len(self.models) - len(usable):
            caption += f" Left out, with no usable value: {count(absent, 'group')}."
        rows = [usable[group].value for group in names]
        logarithmic = first.is_dose and all(row.conf_low > 0 for row in rows)
        axis = f"{label} ({unit})" if unit else label
        return forest_figure(f"{self.name}-{label}-by-group", names, rows, axis, caption, logarithmic)

    def figures(self) -> list[Figures]:
        figures = []
        for label, found in list(self.estimates.items())[:3]:
            if usable := {group: key for group, key in found.items() if not key.value.flag}:
                figures.append(Figures([self._figure(label, usable)]))
        return figures

    def small_multiples(self) -> list[Block]:
        figures = []
        for group, model in self.models.items():
            if model.series and len(model.series.trends) == 1:
                figure = fit_figure(model, model.series.trends[0], self.labels, self.level, THIRD, group)
                figures.append(replace(figure, name=f"{group}-{self.name}-small"))
        caption = Paragraph(f"Model {self.name} in each group, on its own axes. Crosses are flagged rows.", "note")
        return [Figures(figures, 3), caption] if figures else []

    def table(self, links: dict[str, str]) -> TableBlock:
        label, found = next(iter(self.estimates.items()), ("", {}))
        values: dict[str, Estimate] = {group: key.value for group, key in found.items()}
        measures = {group: fit.measures for group, fit in self.fits.items()}
        remarks = {group: remark(value, self.labels) for group, value in values.items() if not value.printable}
        groups = sorted(self.models, key=lambda group: self.models[group].status.severity)
        columns = [
            words(self.by, str),
            words("Status", lambda group: self.models[group].status.status.value),
            SIZE.of(measures.get),
            ESTIMATE.titled(label).of(values.get),
            confidence(self.level).of(values.get),
            R_SQUARED.of(measures.get),
            number("Adjusted p", lambda row: row.p_adjusted, numbers.p_value).of(measures.get),
            whole("Warnings", lambda group: len(self.models[group].warnings) if group in self.fits else None),
            words("Remark", lambda group: remarks.get(group, "")),
        ]
        table = tabulate(
            f"Model {self.name} by {self.by}",
            groups,
            columns,
            file="status",
            marked=lambda group: self.models[group].status.status is not State.OK,
        )
        table.links = [links[group] for group in groups[: len(table.rows)]]
        return table
