"""The overviews of repeats and of control charts, where a dataset has several groups of them."""

from dataclasses import replace

from fitbook.render.by_group import AcrossGroups
from fitbook.render.control_charts import chart_state
from fitbook.render.document import Figures, TableBlock
from fitbook.render.figures.control import control_figure
from fitbook.render.figures.repeats import has_values, ranking_figure
from fitbook.render.group_sentences import ChartsInWords, GroupsInWords, RepeatsInWords
from fitbook.render.sources import left_out, span_of
from fitbook.render.tabulate import ESTIMATE, TableColumn, confidence, decimals, number, tabulate, whole, words
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import State
from fitbook.wording.control import run_name
from fitbook.wording.labels import model_title

_MOST_RANKED = 60
_MOST_CHARTS = 6


class _Chained(AcrossGroups):
    def _table(self, caption: str, groups: list[str], columns: list[TableColumn], links: dict[str, str]) -> TableBlock:
        def trouble(group: str) -> str:
            state = self.models[group].status.status
            return "" if state is State.OK else state.value

        columns = [words(self.by, str), words("Status", trouble), *columns]
        table = tabulate(caption, groups, columns, marked=trouble, most=len(groups))
        return replace(table, links=[links[group] for group in groups], is_list=True)


class RepeatsAcrossGroups(_Chained):
    said: RepeatsInWords

    def figures(self) -> list[Figures]:
        drawn = [(group, each) for group, each in self.said.repeats.items() if has_values(each)]
        if not drawn:
            return []
        label = self.labels.of(drawn[0][1].subject, with_unit=True)
        caption = f"{label} for each {self.by}, ranked by the mean."
        others: list[Figures] = []
        if len(drawn) > _MOST_RANKED:
            caption += f" These are the first {_MOST_RANKED} of {len(drawn):,}."
            others = super().figures()[-1:]
        means = self.said.means
        ranked = {
            f"{group} (rejected)" if each.mean and group not in means else group: each
            for group, each in drawn[:_MOST_RANKED]
        }
        return [Figures([ranking_figure(f"{self.name}-ranking", ranked, label, caption, self.level)]), *others]

    def table(self, links: dict[str, str], with_ranks: bool = True) -> TableBlock:
        found = self.said.repeats
        means = self.said.means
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
    said: ChartsInWords

    def figures(self) -> list[Figures]:
        groups = list(self.said.charts)[:_MOST_CHARTS]
        figures = [control_figure(self.models[group], self.labels, title=self.said.named(group)) for group in groups]
        return [
            Figures([replace(figure, name=f"{group}-{self.name}-overview") for group, figure in zip(groups, figures)])
        ]

    def table(self, links: dict[str, str], with_ranks: bool = True) -> TableBlock:
        charts = self.said.charts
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
            f"{model_title(self.name)} by {self.by}", list(dict.fromkeys([*charts, *self.models])), columns, links
        )


def across_groups(said: GroupsInWords, groups: list[GroupFindings], level: float) -> AcrossGroups:
    """The overview that suits what was found."""
    if isinstance(said, RepeatsInWords):
        return RepeatsAcrossGroups(said, groups, level)
    if isinstance(said, ChartsInWords):
        return ChartsAcrossGroups(said, groups, level)
    return AcrossGroups(said, groups, level)
