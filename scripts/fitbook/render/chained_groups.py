"""The overviews of repeats, of control charts and of equivalent curves, where a dataset has several groups of them."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fitbook.render.by_group import AcrossGroups
from fitbook.render.control_charts import chart_state
from fitbook.render.document import Figures, TableBlock
from fitbook.render.figures.control import control_figure
from fitbook.render.figures.repeats import has_values, ranking_figure
from fitbook.render.sources import left_out, share_used, span_of
from fitbook.render.tabulate import ESTIMATE, TableColumn, confidence, decimals, number, tabulate, whole, words
from fitbook.results.control import ControlChart
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import State
from fitbook.results.sources import Repeats
from fitbook.wording import numbers
from fitbook.wording.control import run_name
from fitbook.wording.labels import Labels
from fitbook.words import count, listing

_MOST_RANKED = 60
_MOST_CHARTS = 6
_MOST_EXPLAINED = 2


class _Chained(AcrossGroups):
    def _table(self, caption: str, groups: list[str], columns: list[TableColumn], links: dict[str, str]) -> TableBlock:
        def trouble(group: str) -> str:
            state = self.models[group].status.status
            return "" if state is State.OK else state.value

        columns = [words(self.by, str), words("Status", trouble), *columns]
        table = tabulate(caption, groups, columns, marked=trouble, most=len(groups))
        return replace(table, links=[links[group] for group in groups], is_list=True)


class RepeatsAcrossGroups(_Chained):
    @property
    def repeats(self) -> dict[str, Repeats]:
        """Those with a mean that stands come first, lowest first."""
        found = {group: model.repeats for group, model in self.models.items() if model.repeats}
        means = self._means
        return dict(sorted(found.items(), key=lambda pair: (means.get(pair[0], math.inf), not has_values(pair[1]))))

    @property
    def _means(self) -> dict[str, float]:
        return {group: key.value.estimate for keys in self.estimates.values() for group, key in keys.items()}

    def _of_means(self, ranked: dict[str, Repeats]) -> Iterator[str]:
        means = [(group, each.mean, each.subject) for group, each in ranked.items() if each.mean]
        if len(means) > 1:
            lowest, highest = (
                f"{numbers.estimate(mean)}{self.labels.unit(subject)} ({self._named(group)})"
                for group, mean, subject in (means[0], means[-1])
            )
            yield f"It runs from {lowest} to {highest}."
        if spreads := {group: each.fold_spread for group, each in ranked.items() if each.is_geometric}:
            widest = max(spreads, key=spreads.__getitem__)
            fold = numbers.significant(spreads[widest])
            yield f"The widest spread of repeats is {fold}-fold ({self._named(widest)})."

    def _of_left_out(self, ranked: dict[str, Repeats]) -> Iterator[str]:
        partial = {group: each.sources for group, each in ranked.items() if each.sources.left_out}
        for group, sources in list(partial.items())[:_MOST_EXPLAINED]:
            yield f"For {self._named(group)} it is from {share_used(sources, 'repeat')}, without {left_out(sources)}."
        if len(partial) > _MOST_EXPLAINED:
            yield f"Repeats are also left out of {count(len(partial) - _MOST_EXPLAINED, 'further group')}."

    def sentence(self) -> str:
        found = self.repeats
        means = self._means
        ranked = {group: each for group, each in found.items() if group in means}
        first = next(iter(found.values()))
        mean = f"{'geometric mean' if first.is_geometric else 'mean'} of {self.labels.of(first.subject)}"
        parts = [f"Model {self.name} gives the {mean} for {len(ranked):,} of {count(len(self.models), 'group')}."]
        parts += [*self._of_means(ranked), *self._of_left_out(ranked)]
        if rejected := [self._named(group) for group, each in found.items() if each.mean and group not in means]:
            parts.append(f"It is rejected for {listing(rejected, 5)}.")
        if few := [self._named(group) for group, each in found.items() if not each.mean]:
            parts.append(f"Too few repeats can be used for {listing(few, 5)}.")
        return " ".join(parts)

    def figures(self) -> list[Figures]:
        drawn = [(group, each) for group, each in self.repeats.items() if has_values(each)]
        if not drawn:
            return []
        label = self.labels.of(drawn[0][1].subject, with_unit=True)
        caption = f"{label} for each {self.by}, ranked by the mean."
        others: list[Figures] = []
        if len(drawn) > _MOST_RANKED:
            caption += f" These are the first {_MOST_RANKED} of {len(drawn):,}."
            others = super().figures()[-1:]
        means = self._means
        ranked = {
            f"{group} (rejected)" if each.mean and group not in means else group: each
            for group, each in drawn[:_MOST_RANKED]
        }
        return [Figures([ranking_figure(f"{self.name}-ranking", ranked, label, caption, self.level)]), *others]

    def table(self, links: dict[str, str], with_ranks: bool = True) -> TableBlock:
        found = self.repeats
        means = self._means
        ranks = {group: rank for rank, group in enumerate(found, 1) if with_ranks and group in means}
        first = next(iter(found.values()))
        of_repeats = [
            ESTIMATE.titled("Geometric mean" if first.is_geometric else "Mean").of(lambda each: each.mean),
            confidence(self.level).of(lambda each: each.mean),
            TableColumn("Values", span_of),
            number("Fold spread", lambda each: each.fold_spread),
            TableColumn("Repeats", lambda each: f"{each.sources.used:,} of {each.sources.total:,}"),
            words("Left out", lambda each: left_out(each.sources)),
        ]
        columns = [whole("Rank", ranks.get), *(column.of(found.get) for column in of_repeats)]
        caption = f"{self.labels.of(first.subject, with_unit=True)} by {self.by}, lowest first"
        return self._table(caption, list(dict.fromkeys([*found, *self.models])), columns, links)


class ChartsAcrossGroups(_Chained):
    @property
    def charts(self) -> dict[str, ControlChart]:
        """Those whose latest run signals come first."""
        found = {group: model.chart for group, model in self.models.items() if model.chart}
        return dict(sorted(found.items(), key=lambda pair: not self.fits[pair[0]].measures.latest_signals))

    def sentence(self) -> str:
        states = Counter(map(chart_state, self.charts.values()))
        states["failed"] = len(self.models) - len(self.charts)
        tally = "; ".join(f"{state}: {size:,}" for state, size in states.items() if size)
        signalling = [self._named(group) for group in self.charts if self.fits[group].measures.latest_signals]
        alarm = f" The latest run signals for {listing(signalling, 5)}." if signalling else ""
        return f"Model {self.name} has a control chart for each {self.by} ({tally}).{alarm}"

    def figures(self) -> list[Figures]:
        groups = list(self.charts)[:_MOST_CHARTS]
        figures = [control_figure(self.models[group], self.labels, title=self._named(group)) for group in groups]
        return [
            Figures([replace(figure, name=f"{group}-{self.name}-overview") for group, figure in zip(groups, figures)])
        ]

    def table(self, links: dict[str, str], with_ranks: bool = True) -> TableBlock:
        charts = self.charts
        of_chart = [
            words("State", chart_state),
            whole("Runs", lambda chart: len(chart.runs)),
            whole("With a signal", lambda chart: sum(bool(run.rules) for run in chart.later)),
            words("Latest run", lambda chart: run_name(chart.runs[-1])),
            decimals("z", lambda chart: chart.runs[-1].z, 2),
            words("Rules", lambda chart: ", ".join(rule for run in chart.latest for rule in run.rules)),
        ]
        columns = [column.of(charts.get) for column in of_chart]
        return self._table(
            f"Model {self.name} by {self.by}", list(dict.fromkeys([*charts, *self.models])), columns, links
        )


class EquivalenceAcrossGroups(AcrossGroups):
    def _survivors(self) -> str:
        passed = sum(fit.measures.equivalent == 1 for fit in self.fits.values())
        return f"The curves are shown to be equivalent in {passed:,} of {count(len(self.models), 'group')}."


def across_groups(name: str, groups: list[GroupFindings], by: str, labels: Labels, level: float) -> AcrossGroups:
    """The overview that suits what was found."""
    models = [model for group in groups for model in group.models if model.name == name]
    if any(model.repeats for model in models):
        return RepeatsAcrossGroups(name, groups, by, labels, level)
    if any(model.chart for model in models):
        return ChartsAcrossGroups(name, groups, by, labels, level)
    if any(model.spec.equivalence for model in models):
        return EquivalenceAcrossGroups(name, groups, by, labels, level)
    return AcrossGroups(name, groups, by, labels, level)
