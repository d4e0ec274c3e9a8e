"""The tables and figures that sum up a dataset whose models were fitted to each of several groups."""

from collections.abc import Iterator
from functools import cached_property

from fitbook.render.calibration_tables import unknowns_tables
from fitbook.render.document import Figure, Figures, Paragraph, TableBlock
from fitbook.render.figures.groups import MOST_NAMED, forest_figure
from fitbook.render.group_sentences import GroupsInWords
from fitbook.render.ranking import GroupOrder, SmallPlot
from fitbook.results.answers import KeyEstimate
from fitbook.results.findings import GroupFindings
from fitbook.wording import numbers
from fitbook.wording.labels import model_title
from fitbook.words import count

_MOST_POTENT = 25


class AcrossGroups:
    """One model in all groups."""

    def __init__(self, said: GroupsInWords, groups: list[GroupFindings], level: float) -> None:
        self.said = said
        self.name = said.name
        self.by = said.by
        self.labels = said.labels
        self.estimates = said.estimates
        self.level = level
        self.models = {group.name: model for group in groups for model in group.models if model.name == self.name}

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
    def ranked(self) -> GroupOrder:
        is_calibration = any(model.unknowns for model in self.models.values())
        return GroupOrder(self.models, {} if is_calibration else next(iter(self.estimates.values()), {}), self.labels)

    def table(self, links: dict[str, str], with_ranks: bool = True) -> TableBlock:
        return self.ranked.table(f"{model_title(self.name)} by {self.by}", self.by, self.level, links, with_ranks)

    def gallery(self, links: dict[str, str]) -> list[SmallPlot]:
        return self.ranked.gallery(self.name, links)

    def gallery_note(self) -> Paragraph:
        order = "most potent first, " if self.ranked.by_potency else ""
        axes = order + ("on one response axis" if self.ranked.shares_an_axis else "each on its own axes")
        return Paragraph(f"{model_title(self.name)} in each {self.by}, {axes}. Crosses are flagged rows.", "note")
