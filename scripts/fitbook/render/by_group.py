"""The overview of a dataset whose models were fitted to each of several groups."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from fitbook.render.calibration_tables import unknowns_tables
from fitbook.render.document import Figure, Figures, Paragraph, TableBlock
from fitbook.render.figures.groups import MOST_NAMED, forest_figure
from fitbook.render.ranking import RankedGroups
from fitbook.render.sentences import unknowns_sentence
from fitbook.results.answers import KeyEstimate
from fitbook.results.estimates import Flag
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import Concern, State
from fitbook.results.measures import ALPHA
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import without_limit
from fitbook.words import count, listing

_MOST_POTENT = 25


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
        # The best hits of a screen are often too potent for its doses.
        doses = {group: key.value for group, key in found.items() if key.is_dose}
        least = usable[ranked[0]].estimate if ranked else math.inf
        potent = [group for group, value in doses.items() if value.at_most <= least]
        if potent:
            top = max((doses[group] for group in potent), key=lambda value: value.at_most)
            limit = numbers.significant(top.at_most) + self.labels.unit(top.unit_of)
            names = listing(map(self._named, potent), 5)
            yield f"For {names} the data show only that {label} is below {limit}."
        if unsupported := len(found) - len(usable) - flat - len(potent):
            yield f"In {count(unsupported, 'further group' if potent else 'group')} the data do not support a value."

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
                groups.setdefault(replace(concern, evidence=without_limit(concern.evidence)), []).append(group)
        prefix = f"{self.name}, " if named else ""
        return [concern.about(f"{prefix}{self.by} {listing(names, 4)}") for concern, names in groups.items()]

    def unknowns(self) -> list[TableBlock]:
        return unknowns_tables(
            {group: model.unknowns for group, model in self.models.items()}, self.labels, self.level, self.by
        )

    def _figures(self, label: str, usable: dict[str, KeyEstimate]) -> Iterator[Figure]:
        names = list(usable)
        first = usable[names[0]]
        if first.is_dose or len(names) > MOST_NAMED:
            names.sort(key=lambda group: usable[group].value.estimate)
        rows = [usable[group].value for group in names]
        logarithmic = first.is_dose and all(row.conf_low > 0 for row in rows)
        axis = self.labels.with_unit(self.models[names[0]], first)
        intervals = f"with {numbers.percent(self.level)} intervals."
        if len(names) > MOST_NAMED and first.is_dose:
            caption = f"The {_MOST_POTENT} lowest of {len(names):,} values of {label}, {intervals}"
            top = slice(_MOST_POTENT)
            yield forest_figure(f"{self.name}-{label}-lowest", names[top], rows[top], axis, caption, logarithmic)
        caption = f"{label} of model {self.name} for each {self.by}, {intervals}"
        if absent := len(self.models) - len(usable):
            caption += f" Left out, with no usable value: {count(absent, 'group')}."
        yield forest_figure(f"{self.name}-{label}-by-group", names, rows, axis, caption, logarithmic)

    def figures(self) -> list[Figures]:
        figures = []
        for label, found in list(self.estimates.items())[:3]:
            if usable := {group: key for group, key in found.items() if not key.value.flag}:
                figures += [Figures([figure]) for figure in self._figures(label, usable)]
        return figures

    @cached_property
    def ranked(self) -> RankedGroups:
        is_calibration = any(model.unknowns for model in self.models.values())
        return RankedGroups(self.models, {} if is_calibration else next(iter(self.estimates.values()), {}), self.labels)

    def table(self, links: dict[str, str], with_ranks: bool = True) -> TableBlock:
        return self.ranked.table(f"Model {self.name} by {self.by}", self.by, self.level, links, with_ranks)

    def gallery(self, links: dict[str, str]) -> list[Figure]:
        return self.ranked.gallery(self.name, self.level, links)

    def gallery_note(self) -> Paragraph:
        axes = "most potent first, on one response axis" if self.ranked.by_potency else "each on its own axes"
        return Paragraph(f"Model {self.name} in each {self.by}, {axes}. Crosses are flagged rows.", "note")
