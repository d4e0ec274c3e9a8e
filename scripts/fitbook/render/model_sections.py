"""The sections of one model."""

from collections.abc import Iterator
from dataclasses import replace

from fitbook.config.families import COUNTS
from fitbook.findings import ModelFindings
from fitbook.render import numbers
from fitbook.render.attention import attention, checks_sentence, refit_verdict
from fitbook.render.calibration_tables import standards_table, unknown_rows, unknowns_table
from fitbook.render.check_tables import check_table, outlier_tables
from fitbook.render.document import Block, Callout, Document, Equation, Figure, Figures, Paragraph
from fitbook.render.explain import explain_blocks
from fitbook.render.figures.chart import HALF, WIDE
from fitbook.render.figures.diagnostics import diagnostic_figures
from fitbook.render.figures.fits import fit_figure
from fitbook.render.figures.groups import forest_figure, groups_figure
from fitbook.render.labels import Labels
from fitbook.render.model_tables import CONTRASTS, ModelTables
from fitbook.render.sentences import result

MOST_IN_SUMMARY = 6
_MOST_EQUATION_TERMS = 14


def attention_box(items: list[Paragraph]) -> Callout:
    return Callout("Needs attention" if any(item.tone != "note" for item in items) else "Notes", items)


class ModelSections:
    def __init__(self, model: ModelFindings, group: str, labels: Labels, level: float) -> None:
        self.model, self.labels, self.level = model, labels, level
        self.stem = f"{group}-{model.name}-"
        self.response = labels.response(model, with_unit=True)
        self.main, self.by_term = self._main_figures()

    def named(self, figures: list[Figure], columns: int = 1) -> Figures:
        return Figures([replace(figure, name=self.stem + figure.name) for figure in figures], columns)

    def _main_figures(self) -> tuple[list[Block], dict[str, Figure]]:
        if not (series := self.model.series):
            return [], {}
        by_term = {}
        for spread in series.spreads:
            means = [row for row in self.model.rows("means") if row["term"] == spread.term]
            if any(numbers.known(row["estimate"]) for row in means):
                by_term[spread.term] = groups_figure(
                    spread, means, self.labels.effect(spread.term), self.response, self.level
                )
        several = len(series.trends) > 1
        figures = [
            fit_figure(self.model, trend, self.labels, self.level, HALF if several else WIDE) for trend in series.trends
        ]
        if not figures and by_term:
            figures = [by_term.pop(max(by_term, key=lambda term: term.count(":")))]
        notes = []
        if any(trend.partial for trend in series.trends):
            notes.append(
                "Each predictor's effect and its confidence band, with the others at their means. "
                "The dots are partial residuals."
            )
        if series.shown < (rows := self.model.measures("all")["n"]):
            notes.append(
                f"The figures show {series.shown:,} of the {rows:,} rows: a random sample and the most extreme ones."
            )
        return [self.named(figures, 1 + several), *(Paragraph(note, "note") for note in notes)], by_term

    def lead(self) -> str:
        return f"{result(self.model, self.labels, self.level)} {checks_sentence(self.model)}".strip()

    def _contrast_figures(self, term: str) -> list[Figure]:
        rows = [row for row in self.model.rows("contrasts") if row["term"] == term and numbers.known(row["conf_low"])]
        if not rows:
            return []
        method, percent = CONTRASTS[self.model.spec.contrasts], numbers.percent(self.level)
        caption = f"Simultaneous {percent} intervals ({method}) for the differences in {self.labels.effect(term)}."
        label = "Difference on the link scale" if self.model.spec.family in COUNTS else f"Difference in {self.response}"
        return [forest_figure(f"contrasts-{term}", [row["contrast"] for row in rows], rows, label, caption, zero=True)]

    def _equation(self) -> Equation | None:
        """None where it would be too long to read, or would print a value that the data do not support."""
        model = self.model
        unsupported = any(row["flag"] not in ("", "aliased", "at_bound") for row in model.rows("coefficients"))
        if len(model.term_parts) > _MOST_EQUATION_TERMS or (unsupported and not model.spec.compare_by):
            return None
        return Equation(self.labels.equation(model, model.primary))

    def _results(self, tables: ModelTables) -> Iterator[Block]:
        yield from (unknowns_table(tables, unknown_rows(tables)), tables.coefficients(), tables.quantities())
        yield from (standards_table(tables), tables.measures(), tables.anova(), tables.predictions())
        for term in dict.fromkeys(row["term"] for row in self.model.rows("means")):
            yield self.named([self.by_term[term]] if term in self.by_term else [])
            yield from (tables.means(term), tables.contrasts(term))
            yield self.named(self._contrast_figures(term))

    def _panels(self) -> list[Figure]:
        spec, series = self.model.spec, self.model.series
        if not (series and series.panels):
            return []
        return diagnostic_figures(series.panels, self.response, spec.family in COUNTS, bool(spec.weights))

    def add_to(self, document: Document, depth: int, in_summary: bool, with_panels: bool) -> None:
        """`in_summary`: the summary above already has this model's sentences, first warnings and main figure."""
        model, title, items = self.model, f"Model {self.model.name}", attention(self.model, self.labels)
        weights = f"; weights {model.spec.weights}" if model.spec.weights else ""
        formula = Paragraph(f"Family {model.spec.family}; formula {model.spec.formula}{weights}", "note")
        if model.failed:
            document.add(title, depth, [formula, attention_box(items)])
            return
        tables = ModelTables(model, self.labels, self.level)
        opening = [Paragraph(self.lead()), attention_box(items), self._equation(), *self.main]
        if in_summary:
            opening = [attention_box(items if len(items) > MOST_IN_SUMMARY else []), self._equation()]
        document.add(title, depth, [formula, *opening, *self._results(tables)])
        if model.rows("outliers"):
            verdict = Paragraph(refit_verdict(model, self.labels))
            document.add("Outliers and refit", depth + 1, [verdict, *outlier_tables(tables)])
        heading = "Diagnostics of the refit" if model.primary == "refit" else "Diagnostics"
        document.add(heading, depth + 1, [check_table(tables), self.named(self._panels() if with_panels else [], 3)])
        if model.series and model.series.lesson:
            blocks = explain_blocks(model, self.labels)
            named = [
                self.named(block.items, block.columns) if isinstance(block, Figures) else block for block in blocks
            ]
            document.add("How the fit works", depth + 1, named)
