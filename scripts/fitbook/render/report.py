"""Put a dataset's findings in order: the answer first, then the details, then how it was done."""

from fitbook.config.datasets import Dataset, short_hash
from fitbook.findings import GroupFindings
from fitbook.load.dataset import Origin
from fitbook.render import comparisons
from fitbook.render.attention import attention
from fitbook.render.by_group import AcrossGroups
from fitbook.render.document import Block, Document, Paragraph, Table
from fitbook.render.labels import Labels
from fitbook.render.methods import methods_paragraph
from fitbook.render.model_sections import MOST_IN_SUMMARY, ModelSections, attention_box
from fitbook.render.overview import leading_models, problem_lines, status_rows, worst
from fitbook.render.provenance import data_blocks, provenance_blocks
from fitbook.tables import Row
from fitbook.words import count

_PANELS_FOR_ALL = 200  # with more groups than this, only fits with a warning get diagnostic panels


def page_name(number: int) -> str:
    return f"groups-{number:03}"


def _anchor(group: GroupFindings) -> str:
    return f"group-{short_hash(group.name)}"


def _capped(items: list[Paragraph], further: int = 0) -> list[Paragraph]:
    further += sum(item.tone != "note" for item in items[MOST_IN_SUMMARY:])
    return items[:MOST_IN_SUMMARY] + (
        [Paragraph(f"The sections below have {count(further, 'further warning')}.", "note")] if further else []
    )


class Report:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.spec = dataset, dataset.spec
        self.labels, self.level = Labels(dataset.spec.labels), dataset.settings.level
        self.by = " / ".join(map(self.labels.short, dataset.spec.by))

    def _document(self, subtitle: str, statuses: list[Row], prefix: str = "") -> Document:
        status = worst(statuses)
        affected = sum(row["status"] == status for row in statuses)
        badge = status if affected == len(statuses) else f"{affected:,} of {len(statuses):,} models {status}"
        return Document(self.dataset.name, subtitle, status, badge, prefix=prefix)

    def _sections(self, group: GroupFindings) -> dict[str, ModelSections]:
        return {
            model.name: ModelSections(model, group.name, self.labels, self.level)
            for model in group.models
            if not model.passed_over
        }

    def _across(self, groups: list[GroupFindings]) -> list[AcrossGroups]:
        return [AcrossGroups(name, groups, self.by, self.labels, self.level) for name in self.spec.fitted_models]

    def _summary(
        self, group: GroupFindings, sections: dict[str, ModelSections], problems: list[Paragraph]
    ) -> list[Block | None]:
        leading, several = leading_models(group)[:3], len(sections) > 1
        texts = [(f"Model {model.name}: " if several else "") + sections[model.name].lead() for model in leading]
        context = [
            *map(comparisons.ranking_sentence, comparisons.rankings(group).values()),
            *comparisons.scan_sentences(group).values(),
        ]
        texts[:0] = [" ".join(context[:3])] if context else []
        texts += [comparisons.correlation_sentence(group, self.labels)] if group.scatter else []
        items = [
            Paragraph((f"{model.name}: " if len(leading) > 1 else "") + item.text, item.tone)
            for model in leading
            for item in attention(model, self.labels)
            if item.tone != "bad"
        ]
        others = [
            section.model for section in sections.values() if all(section.model is not model for model in leading)
        ]
        further = sum(item.tone == "warn" for model in others for item in attention(model, self.labels))
        figure = sections[leading[0].name].main if leading else []
        if group.scatter and not leading:
            figure = [comparisons.correlation_figure(group, self.labels)]
        items = problems[:MOST_IN_SUMMARY] + _capped(items, further)
        return [*(Paragraph(text, "lead") for text in texts), attention_box(items), *figure]

    def _add_details(
        self,
        document: Document,
        group: GroupFindings,
        sections: dict[str, ModelSections],
        depth: int,
        all_panels: bool = True,
    ) -> None:
        if ranking := comparisons.comparison_blocks(group, self.labels, with_sentence=depth > 1):
            document.add("Model comparison", depth, ranking)
        for scan, blocks in comparisons.scan_blocks(group, self.labels).items():
            document.add(f"Polynomial scan “{scan}”", depth, blocks)
        # The model that the summary shows comes first, and does not repeat it.
        first = [model.name for model in leading_models(group)[:1]] if depth == 1 else []
        for name in dict.fromkeys([*first, *sections]):
            section = sections[name]
            panels = all_panels or any(row["result"] == "warn" for row in section.model.rows("checks"))
            section.add_to(document, depth, name in first, panels)
        if group.scatter:
            figure = comparisons.correlation_figure(group, self.labels) if depth > 1 or leading_models(group) else None
            document.add("Correlations", depth, [figure, comparisons.correlation_table(group, self.labels, self.level)])

    def _add_groups(self, document: Document, groups: list[GroupFindings], all_panels: bool = True) -> None:
        for group in groups:
            document.add(f"{self.by}: {group.name}", 1, [], _anchor(group))
            self._add_details(document, group, self._sections(group), 2, all_panels)

    def _add_overview(self, document: Document, pages: list[list[GroupFindings]], problems: list[Paragraph]) -> None:
        groups, paged = [group for page in pages for group in page], len(pages) > 1
        links = {
            group.name: (f"{page_name(number)}.html" if paged else "") + f"#{_anchor(group)}"
            for number, page in enumerate(pages, 1)
            for group in page
        }
        models = self._across(groups)
        figures = [figure for model in models for figure in model.figures()]
        items = _capped(problems + [warning for model in models for warning in model.warnings(len(models) > 1)])
        lead = [Paragraph(model.sentence(), "lead") for model in models[:3]] or [
            Paragraph(f"Correlations for each {self.by} follow.", "lead")
        ]
        document.add("Summary", 1, [*lead, attention_box(items), *figures[:1]], "summary")
        blocks = [
            block
            for model in models
            for block in (model.unknowns(), model.table(links), *([] if paged else model.small_multiples()))
        ]
        if paged:
            rows = [[page_name(number), page[0].name, page[-1].name] for number, page in enumerate(pages, 1)]
            blocks.append(
                Table(
                    "Pages with each group's details",
                    ["Page", "From", "To"],
                    rows,
                    [False] * 3,
                    links=[f"{row[0]}.html" for row in rows],
                )
            )
        document.add("Groups side by side", 1, [*blocks, *figures[1:]])
        if not paged:
            self._add_groups(document, groups)

    def page(self, number: int, groups: list[GroupFindings], total_groups: int) -> Document:
        """The details of some of a large dataset's groups."""
        subtitle = f"Page {number}: {self.by} {groups[0].name} to {groups[-1].name}"
        document = self._document(subtitle, status_rows(groups), f"{number:03}-")
        links = {group.name: f"#{_anchor(group)}" for group in groups}
        blocks: list[Block | None] = [
            block for model in self._across(groups) for block in (model.table(links), *model.small_multiples())
        ]
        if total_groups > _PANELS_FOR_ALL:
            blocks.append(
                Paragraph(
                    "With this many groups, diagnostic panels are drawn only where a check raises a concern.",
                    "note",
                )
            )
        document.add("Groups on this page", 1, blocks)
        self._add_groups(document, groups, total_groups <= _PANELS_FOR_ALL)
        return document

    def main(
        self, origin: Origin, pages: list[list[GroupFindings]], statuses: list[Row], accounts: dict[str, list[Row]]
    ) -> Document:
        subtitle = self.dataset.file_name + (f" · {count(origin.rows, 'row')}" if origin.rows else "")
        document = self._document(subtitle, statuses)
        problems = [Paragraph(line, "bad") for line in problem_lines(statuses)]
        if not pages:
            document.add(
                "Summary",
                1,
                [Paragraph("The data could not be analysed.", "lead"), attention_box(problems)],
                "summary",
            )
        elif self.spec.by:
            self._add_overview(document, pages, problems)
        else:
            sections = self._sections(pages[0][0])
            document.add("Summary", 1, self._summary(pages[0][0], sections, problems), "summary")
            self._add_details(document, pages[0][0], sections, 1)
        if pages:
            models = [model for page in pages for group in page for model in group.models]
            document.add("Data", 1, data_blocks(origin, accounts["ledger"], accounts["dropped"]), "data")
            document.add("Methods", 1, [Paragraph(methods_paragraph(self.dataset, origin, models))], "methods")
        document.add("Provenance", 1, provenance_blocks(self.dataset, origin), "provenance")
        return document
