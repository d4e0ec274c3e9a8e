"""What is said of one model across a dataset's groups. It needs only their briefs."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from fitbook.config.schema import DatasetSpec
from fitbook.render.control_charts import chart_state
from fitbook.render.figures.repeats import has_values
from fitbook.render.sentences import unknowns_sentence
from fitbook.render.sources import left_out, used_of_total
from fitbook.results.answers import KeyEstimate
from fitbook.results.briefs import Brief
from fitbook.results.control import ControlChart
from fitbook.results.estimates import Flag
from fitbook.results.judgements import Concern, State
from fitbook.results.measures import ALPHA
from fitbook.results.sources import Repeats
from fitbook.wording import numbers
from fitbook.wording.labels import Labels, model_title
from fitbook.words import count, listing

_MOST_EXPLAINED = 2


class GroupsInWords:
    def __init__(self, name: str, models: dict[str, Brief], by: str, labels: Labels) -> None:
        """`models` is by group."""
        self.name = name
        self.models = models
        self.by = by
        self.labels = labels
        self.estimates: dict[str, dict[str, KeyEstimate]] = {}  # by label, then by group
        for group, model in models.items():
            for key in model.key_estimates if model.status.status is State.OK else ():
                self.estimates.setdefault(key.label, {})[group] = key

    def named(self, group: str) -> str:
        """A bare number needs its column's name."""
        return group if any(map(str.isalpha, group)) else f"{self.by} {group}"

    def _range(self, label: str, found: dict[str, KeyEstimate]) -> Iterator[str]:
        usable = {group: key.value for group, key in found.items() if not key.value.flag}
        if ranked := sorted(usable, key=lambda group: usable[group].estimate):
            unit = self.labels.unit(usable[ranked[0]].unit_of)
            low, high = (
                f"{numbers.estimate(usable[group])}{unit} ({self.named(group)})" for group in (ranked[0], ranked[-1])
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
            names = listing(map(self.named, potent), 5)
            yield f"For {names} the data show only that {label} is below {limit}."
        if unsupported := len(found) - len(usable) - flat - len(potent):
            yield f"In {count(unsupported, 'further group' if potent else 'group')} the data do not support a value."

    def sentence(self) -> str:
        states = Counter(model.status.status for model in self.models.values())
        trouble = listing(f"{states[state]:,} {state}" for state in (State.FAILED, State.REJECTED) if states[state])
        size = count(len(self.models), "group") + (f", of which {trouble}" if trouble else "")
        parts = [f"{model_title(self.name)} was fitted to each {self.by}: {size}."]
        if self.estimates and not any(model.unknowns for model in self.models.values()):
            parts += self._range(*next(iter(self.estimates.items())))
        unknowns = [unknown for model in self.models.values() for unknown in model.unknowns]
        parts.append(unknowns_sentence(unknowns) if unknowns else self._survivors())
        return " ".join(filter(None, parts))

    def _survivors(self) -> str:
        tested = [model for model in self.models.values() if numbers.known(model.p_adjusted)]
        if len(tested) < 2:
            return ""
        clear = sum(model.p_value < ALPHA for model in tested)
        text = f"The model as a whole has p < 0.05 in {clear:,} of {count(len(tested), 'group')}"
        if clear:
            survivors = sum(model.p_adjusted < ALPHA for model in tested)
            text += f", and in {survivors:,} once p is adjusted for their number"
        return f"{text}."

    def warnings(self, named: bool) -> list[Concern]:
        """Each warning once, with the groups that have it."""
        groups: dict[Concern, list[str]] = {}
        for group, model in self.models.items():
            for concern in () if model.passed_over else model.warnings:
                shared = Concern(concern.subject, concern.in_general or concern.evidence, concern.advice)
                groups.setdefault(shared, []).append(group)
        prefix = f"{self.name}, " if named else ""
        return [concern.about(f"{prefix}{self.by} {listing(names, 4)}") for concern, names in groups.items()]


class RepeatsInWords(GroupsInWords):
    @cached_property
    def repeats(self) -> dict[str, Repeats]:
        """Those with a mean that stands come first, lowest first."""
        found = {group: model.repeats for group, model in self.models.items() if model.repeats}
        means = self.means
        return dict(sorted(found.items(), key=lambda pair: (means.get(pair[0], math.inf), not has_values(pair[1]))))

    @cached_property
    def means(self) -> dict[str, float]:
        return {group: key.value.estimate for keys in self.estimates.values() for group, key in keys.items()}

    def _of_means(self, ranked: dict[str, Repeats]) -> Iterator[str]:
        means = [(group, each.mean, each.subject) for group, each in ranked.items() if each.mean]
        if len(means) > 1:
            lowest, highest = (
                f"{numbers.estimate(mean)}{self.labels.unit(subject)} ({self.named(group)})"
                for group, mean, subject in (means[0], means[-1])
            )
            yield f"It runs from {lowest} to {highest}."
        if spreads := {group: each.fold_spread for group, each in ranked.items() if each.is_geometric}:
            widest = max(spreads, key=spreads.__getitem__)
            fold = numbers.significant(spreads[widest])
            yield f"The widest spread of repeats is {fold}-fold ({self.named(widest)})."

    def _of_left_out(self, ranked: dict[str, Repeats]) -> Iterator[str]:
        partial = {group: each.sources for group, each in ranked.items() if each.sources.left_out}
        for group, sources in list(partial.items())[:_MOST_EXPLAINED]:
            yield f"For {self.named(group)} it is from {used_of_total(sources, 'repeat')}, without {left_out(sources)}."
        if len(partial) > _MOST_EXPLAINED:
            yield f"Repeats are also left out of {count(len(partial) - _MOST_EXPLAINED, 'further group')}."

    def sentence(self) -> str:
        found = self.repeats
        means = self.means
        ranked = {group: each for group, each in found.items() if group in means}
        first = next(iter(found.values()))
        mean = f"{'geometric mean' if first.is_geometric else 'mean'} of {self.labels.of(first.subject)}"
        parts = [
            f"{model_title(self.name)} gives the {mean} for {len(ranked):,} of {count(len(self.models), 'group')}."
        ]
        parts += [*self._of_means(ranked), *self._of_left_out(ranked)]
        if rejected := [self.named(group) for group, each in found.items() if each.mean and group not in means]:
            parts.append(f"It is rejected for {listing(rejected, 5)}.")
        if few := [self.named(group) for group, each in found.items() if not each.mean]:
            parts.append(f"Too few repeats can be used for {listing(few, 5)}.")
        return " ".join(parts)


class ChartsInWords(GroupsInWords):
    @cached_property
    def charts(self) -> dict[str, ControlChart]:
        """Those whose latest run signals come first."""
        found = {group: model.chart for group, model in self.models.items() if model.chart}
        return dict(sorted(found.items(), key=lambda pair: not self.models[pair[0]].latest_signals))

    def sentence(self) -> str:
        states = Counter(map(chart_state, self.charts.values()))
        states["failed"] = len(self.models) - len(self.charts)
        tally = "; ".join(f"{state}: {size:,}" for state, size in states.items() if size)
        signalling = [self.named(group) for group in self.charts if self.models[group].latest_signals]
        alarm = f" The latest run signals for {listing(signalling, 5)}." if signalling else ""
        return f"{model_title(self.name)} has a control chart for each {self.by} ({tally}).{alarm}"


class EquivalenceInWords(GroupsInWords):
    def _survivors(self) -> str:
        passed = sum(model.equivalent == 1 for model in self.models.values())
        return f"The curves are shown to be equivalent in {passed:,} of {count(len(self.models), 'group')}."


def by_label(spec: DatasetSpec, labels: Labels) -> str:
    return " / ".join(map(labels.short, spec.by))


def in_words(spec: DatasetSpec, briefs: Iterable[Brief], labels: Labels) -> list[GroupsInWords]:
    """For each model, the wording that suits what was found."""
    by_model: dict[str, dict[str, Brief]] = {name: {} for name in spec.fitted_models}
    for brief in briefs:
        by_model[brief.status.model][brief.status.group] = brief
    found = []
    for name, models in by_model.items():
        kind: type[GroupsInWords] = EquivalenceInWords if spec.fitted_models[name].equivalence else GroupsInWords
        if any(model.repeats for model in models.values()):
            kind = RepeatsInWords
        elif any(model.chart for model in models.values()):
            kind = ChartsInWords
        found.append(kind(name, models, by_label(spec, labels), labels))
    return found


def all_warnings(models: list[GroupsInWords]) -> list[Concern]:
    return [warning for model in models for warning in model.warnings(len(models) > 1)]
