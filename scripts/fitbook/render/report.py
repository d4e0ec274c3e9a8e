"""Put a dataset's findings in order: the answer first, then the details, then how it was done."""

from fitbook.config.datasets import Dataset, short_hash
from fitbook.prepare.dataset import Origin
from fitbook.render import comparisons
from fitbook.render.by_group import AcrossGroups
from fitbook.render.chained_groups import across_groups
from fitbook.render.correlations import correlation_figure, correlation_sentence, correlation_table
from fitbook.render.document import Block, Document, Paragraph, TableBlock
from fitbook.render.gallery import GalleryPage, gallery_pages
from fitbook.render.group_sentences import all_warnings, by_label, in_words
from fitbook.render.methods import methods_paragraph
from fitbook.render.model_sections import MOST_IN_SUMMARY, ModelSections, attention_box
from fitbook.render.overview import problem_lines
from fitbook.render.plates import plate_blocks, z_prime_sentence
from fitbook.render.provenance import data_blocks, provenance_blocks
from fitbook.render.sources import link_to_sources, sources_table
from fitbook.results.briefs import Brief
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import Concern, Severity, Status, worst
from fitbook.results.series import PANELS_FOR_ALL
from fitbook.results.tidy import DatasetFindings
from fitbook.wording.labels import Labels
from fitbook.words import count

_ALL_ON_PAPER = 12  # groups
_MOST_LEADING = 3

Sections = dict[str, ModelSections]


def page_name(number: int) -> str:
    return f"groups-{number:03}"


def _anchor(group: GroupFindings) -> str:
    return f"group-{short_hash(group.name)}"


def group_link(group: GroupFindings, page: int, total_pages: int, main: str = "") -> str:
    """Where a group's details are. `main` is the way to the main page."""
    return (f"{page_name(page)}.html" if total_pages > 1 else main) + (f"#{_anchor(group)}" if group.name else "")


def _capped(concerns: list[Concern], further: int = 0) -> list[Concern]:
    further += sum(concern.severity is not Severity.NOTE for concern in concerns[MOST_IN_SUMMARY:])
    more = Concern("summary", f"The sections below have {count(further, 'further warning')}.", severity=Severity.NOTE)
    return concerns[:MOST_IN_SUMMARY] + ([more] if further else [])


def _pages_table(pages: list[list[GroupFindings]]) -> TableBlock:
    rows = [[page_name(number), page[0].name, page[-1].name] for number, page in enumerate(pages, 1)]
    links = [f"{name}.html" for name, *_ in rows]
    return TableBlock("Pages with each group's details", ["Page", "From", "To"], rows, [False] * 3, links=links)


class Report:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.spec = dataset.spec
        self.labels = Labels(dataset.spec.labels)
        self.level = dataset.settings.level
        self.by = by_label(dataset.spec, self.labels)
        self.further: list[GalleryPage] = []  # those that `main` left to be drawn

    def _document(self, subtitle: str, statuses: list[Status], prefix: str = "") -> Document:
        state = worst(statuses).value
        affected = sum(each.status == state for each in statuses)
        badge = state if affected == len(statuses) else f"{affected:,} of {len(statuses):,} models {state}"
        return Document(self.dataset.name, subtitle, state, badge, prefix=prefix)

    def _sections(self, group: GroupFindings) -> Sections:
        shown = (model for model in group.models if not model.passed_over)
        return {model.name: ModelSections(model, group.name, self.labels, self.level) for model in shown}

    def _across(self, groups: list[GroupFindings]) -> list[AcrossGroups]:
        briefs = (Brief.of(model) for group in groups for model in group.models)
        return [across_groups(said, groups, self.level) for said in in_words(self.spec, briefs, self.labels)]

    def _summary(self, group: GroupFindings, sections: Sections, problems: list[Concern]) -> list[Block | None]:
        leading = {model.name: model for model in group.leading[:_MOST_LEADING]}
        context = [*map(comparisons.ranking_sentence, group.rankings)]
        context += map(comparisons.scan_sentence, comparisons.recommended(group))
        texts = [" ".join(context[:_MOST_LEADING])] if context else []
        texts += [(f"Model {name}: " if len(sections) > 1 else "") + sections[name].lead() for name in leading]
        texts += [correlation_sentence(group, self.labels, self.level)] if group.scatter else []
        concerns = [
            concern.about(name) if len(leading) > 1 else concern
            for name, model in leading.items()
            for concern in model.concerns
            if concern.severity is not Severity.BAD
        ]
        further = sum(len(section.model.warnings) for name, section in sections.items() if name not in leading)
        figure = sections[next(iter(leading))].main if leading else []
        if group.scatter and not leading:
            figure = [correlation_figure(group, self.labels)]
        box = attention_box(problems[:MOST_IN_SUMMARY] + _capped(concerns, further))
        return [*(Paragraph(text, "lead") for text in texts), box, *figure]

    def _add_details(self, document: Document, group: GroupFindings, sections: Sections, depth: int) -> None:
        blocks: list[Block] = []
        for ranking in group.rankings:
            blocks += [Paragraph(comparisons.ranking_sentence(ranking))] if depth > 1 else []
            blocks.append(comparisons.ranking_table(ranking, self.labels))
        if blocks:
            document.add("Model comparison", depth, blocks)
        for chosen in comparisons.recommended(group):
            document.add(f"Polynomial scan “{chosen.scan}”", depth, comparisons.scan_blocks(group, chosen, self.labels))
        # The model that the summary shows comes first, and does not repeat it.
        first = [model.name for model in group.leading[:1]] if depth == 1 else []
        for name in dict.fromkeys([*first, *sections]):
            sections[name].add_to(document, depth, name in first)
        if group.scatter:
            figure = correlation_figure(group, self.labels) if depth > 1 or group.leading else None
            document.add("Correlations", depth, [figure, correlation_table(group, self.labels, self.level)])

    def _add_plates(self, document: Document, origin: Origin, groups: list[GroupFindings]) -> None:
        models = [model for group in groups for model in group.models if not model.passed_over]
        if blocks := plate_blocks(origin, models, self.labels):
            document.add("Plates" if origin.plates and len(origin.plates) > 1 else "Plate", 1, blocks, "plates")

    def _add_groups(self, document: Document, groups: list[GroupFindings], total_groups: int) -> None:
        """The PDF of a screen, or of many groups, has the details only of those with a concern."""
        is_screen = any(
            key.is_dose and not model.unknowns for g in groups for model in g.models for key in model.key_estimates
        )
        for group in groups:
            first = len(document.sections)
            document.add(f"{self.by}: {group.name}", 1, [], _anchor(group))
            self._add_details(document, group, self._sections(group), 2)
            printed = not (is_screen or total_groups > _ALL_ON_PAPER) or any(m.needs_attention for m in group.models)
            for section in document.sections[first:]:
                section.in_contents = section.level == 1
                section.on_paper = printed or not group.models

    def _add_overview(
        self, document: Document, pages: list[list[GroupFindings]], problems: list[Concern], origin: Origin
    ) -> None:
        groups = [group for page in pages for group in page]
        paged = len(pages) > 1
        links = {
            group.name: group_link(group, number, len(pages)) for number, page in enumerate(pages, 1) for group in page
        }
        models = self._across(groups)
        figures = [figure for model in models for figure in model.figures()]
        unknowns = [table for model in models for table in model.unknowns()]
        concerns = _capped(problems + all_warnings([model.said for model in models]))
        texts = [model.said.sentence() for model in models[:_MOST_LEADING]] or [
            f"Correlations for each {self.by} follow."
        ]
        lead = [Paragraph(text, "lead") for text in (*texts, z_prime_sentence(origin)) if text]
        document.add("Summary", 1, [*lead, attention_box(concerns), *([] if unknowns else figures[:1])], "summary")
        if unknowns:
            document.add("Samples", 1, unknowns, "samples")
        self._add_plates(document, origin, groups)
        blocks: list[Block] = [*(model.table(links) for model in models), *figures[0 if unknowns else 1 :]]
        document.add("Groups side by side", 1, blocks)
        if gallery := gallery_pages(models, links):
            first, *self.further = gallery
            first.add_to(document, self.dataset)
        if paged:
            document.add("Details", 1, [_pages_table(pages)])
        else:
            self._add_groups(document, groups, len(groups))

    def page(self, number: int, groups: list[GroupFindings], total_groups: int, total_pages: int) -> Document:
        """The details of some of a large dataset's groups."""
        subtitle = f"Page {number} of {total_pages}: {self.by} {groups[0].name} to {groups[-1].name}"
        document = self._document(subtitle, DatasetFindings(groups).statuses, f"{number:03}-")
        document.previous = page_name(number - 1) if number > 1 else ""
        document.following = page_name(number + 1) if number < total_pages else ""
        links = {group.name: f"#{_anchor(group)}" for group in groups}
        blocks: list[Block] = [model.table(links, with_ranks=False) for model in self._across(groups)]
        if total_groups > PANELS_FOR_ALL:
            note = "With this many groups, diagnostic panels are drawn only where a check raises a concern."
            blocks.append(Paragraph(note, "note"))
        document.add("Groups on this page", 1, blocks)
        self._add_groups(document, groups, total_groups)
        link_to_sources(document, {row: source for group in groups for row, source in group.sources.items()})
        return document

    def main(self, origin: Origin, pages: list[list[GroupFindings]], findings: DatasetFindings) -> Document:
        source = f"From {self.dataset.file_name}" if self.spec.sources else self.dataset.file_name
        subtitle = source + (f" · {count(origin.rows, 'row')}" if origin.rows else "")
        document = self._document(subtitle, findings.statuses)
        problems = [Concern("status", line, severity=Severity.BAD) for line in problem_lines(findings.statuses)]
        if not pages:
            lead = Paragraph("The data could not be analysed.", "lead")
            document.add("Summary", 1, [lead, attention_box(problems)], "summary")
        elif self.spec.by:
            self._add_overview(document, pages, problems, origin)
        else:
            (group,) = findings.groups
            sections = self._sections(group)
            document.add("Summary", 1, self._summary(group, sections, problems), "summary")
            if group.leading and (unknowns := sections[group.leading[0].name].unknowns()):
                document.add("Samples", 1, unknowns, "samples")
            self._add_plates(document, origin, [group])
            self._add_details(document, group, sections, 1)
        if pages:
            models = [model for group in findings.groups for model in group.models]
            if origin.sources and origin.prepared:
                document.add("Sources", 1, [sources_table(origin.prepared, origin.sources, self.labels)], "sources")
            document.add("Data", 1, data_blocks(origin, findings.ledgers), "data")
            document.add("Methods", 1, [Paragraph(methods_paragraph(self.dataset, origin, models))], "methods")
        document.add("Provenance", 1, provenance_blocks(self.dataset, origin), "provenance")
        link_to_sources(document, origin.sources)
        return document
