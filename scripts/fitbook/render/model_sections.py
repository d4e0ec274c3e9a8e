"""The sections of one model."""

from collections.abc import Iterator
from dataclasses import replace

from fitbook.render.calibration_tables import standards_table, unknowns_tables
from fitbook.render.check_tables import both_fits_table, check_table, flagged_table
from fitbook.render.control_charts import history_figures, signals_table
from fitbook.render.document import Block, Callout, Document, EquationBlock, Figure, Figures, Paragraph, TableBlock
from fitbook.render.equivalence import equivalence_table
from fitbook.render.explain import explain_blocks
from fitbook.render.figures.agreement import bland_altman_figure
from fitbook.render.figures.chart import HALF, WIDE
from fitbook.render.figures.control import control_figure
from fitbook.render.figures.diagnostics import diagnostic_figures
from fitbook.render.figures.fits import fit_figure
from fitbook.render.figures.groups import forest_figure, groups_figure
from fitbook.render.figures.interactions import interaction_figure
from fitbook.render.figures.repeats import has_values, repeats_figure
from fitbook.render.figures.subjects import effect_quantiles_figure, own_lines_figure
from fitbook.render.level_tables import contrasts_table, means_table, slopes_table
from fitbook.render.model_tables import CONTRASTS, ModelTables
from fitbook.render.phrases import ratio_name
from fitbook.render.sentences import checks_sentence, result
from fitbook.render.variance_table import variance_table
from fitbook.results.answers import Effect
from fitbook.results.estimates import Flag, Mean
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Concern, Severity
from fitbook.wording import numbers
from fitbook.wording.labels import Labels, model_title
from fitbook.wording.remarks import refit_verdict
from fitbook.words import sentence

MOST_IN_SUMMARY = 6
_MOST_EQUATION_TERMS = 14


def attention_box(concerns: list[Concern]) -> Callout:
    serious = any(concern.severity is not Severity.NOTE for concern in concerns)
    items = [Paragraph(concern.text, concern.severity) for concern in concerns]
    return Callout("Needs attention" if serious else "Notes", items)


class ModelSections:
    def __init__(self, model: ModelFindings, group: str, labels: Labels, level: float) -> None:
        self.model = model
        self.labels = labels
        self.level = level
        self.stem = f"{group}-{model.name}-"
        self.response = labels.response(model, with_unit=True)
        self.own_lines = [
            own_lines_figure(each, labels, self.response) for each in (model.series.own_lines if model.series else ())
        ]
        self.main, self.by_term = self._main_figures()

    def named(self, figures: list[Figure], columns: int = 1) -> Figures:
        return Figures([replace(figure, name=self.stem + figure.name) for figure in figures], columns)

    def _main_figures(self) -> tuple[list[Block], dict[str, Figure]]:
        if self.model.chart:
            return [self.named([control_figure(self.model, self.labels)])], {}
        if (repeats := self.model.repeats) and has_values(repeats):
            label = self.labels.of(repeats.subject, with_unit=True)
            return [self.named([repeats_figure(repeats, label, self.level)])], {}
        if not (series := self.model.series):
            return [], {}
        by_term = {}
        for spread in series.spreads:
            found = {mean.level: mean for mean in self.model.headline.means if mean.term == spread.term}
            # A refit can lose a level, whose flagged rows are still drawn.
            means = [found.get(label) or Mean(spread.term, label, 0) for label in spread.labels]
            if any(numbers.known(mean.estimate) for mean in means):
                figure = interaction_figure(spread, means, self.labels, self.response, self.level)
                name = self.labels.effect(spread.term)
                by_term[spread.term] = figure or groups_figure(spread, means, name, self.response, self.level)
        several = len(series.trends) > 1
        size = HALF if several else WIDE
        figures = [fit_figure(self.model, trend, self.labels, self.level, size) for trend in series.trends]
        if not figures and by_term:
            # The term that the summary opens with.
            first = next((part.test.term for part in self.model.answer if isinstance(part, Effect)), "")
            figures = [by_term.pop(first if first in by_term else max(by_term, key=lambda term: term.count(":")))]
        if series.differences:
            figures.append(bland_altman_figure(self.model, series.differences, self.labels, self.level))
        if not figures:
            figures = self.own_lines[:1]
            del self.own_lines[:1]
        notes = []
        if any(trend.partial for trend in series.trends) and len(self.model.held) + bool(self.model.headline.means) > 1:
            notes.append(
                "Each predictor's effect and its confidence band, with the others at their means. "
                "The dots are partial residuals."
            )
        if series.shown < (rows := self.model.fits["all"].measures.n):
            notes.append(
                f"The figures show {series.shown:,} of the {rows:,} rows: a random sample and the most extreme ones."
            )
        return [self.named(figures, 1 + several), *(Paragraph(note, "note") for note in notes)], by_term

    def lead(self) -> str:
        return f"{result(self.model, self.labels, self.level)} {checks_sentence(self.model)}".strip()

    def _contrast_figures(self, term: str) -> list[Figure]:
        model = self.model
        contrasts = [row for row in model.headline.contrasts if row.term == term and not row.flag and not row.within]
        contrasts = [row for row in contrasts if numbers.known(row.conf_low)]
        if not contrasts:
            return []
        intervals = f"Simultaneous {numbers.percent(self.level)} intervals ({CONTRASTS[model.spec.contrasts]})"
        caption = f"{intervals} for the differences in {self.labels.effect(term)}."
        label = f"Difference in {model.link.scale or self.response}"
        if as_ratios := bool(model.scale.log_unit):
            label = f"{sentence(ratio_name(model))}: {self.labels.response(model, own_scale=True)}"
        names = [row.contrast for row in contrasts]
        rows = [row.own for row in contrasts]
        return [forest_figure(f"contrasts-{term}", names, rows, label, caption, as_ratios, mark=float(as_ratios))]

    def _equation(self) -> EquationBlock | None:
        """None where it would be too long to read, or would print a value that the data do not support."""
        model = self.model
        unsupported = any(
            row.flag not in (Flag.NONE, Flag.ALIASED, Flag.AT_BOUND) for row in model.headline.coefficients
        )
        if model.repeats or len(model.term_parts) > _MOST_EQUATION_TERMS or (unsupported and not model.spec.compare_by):
            return None
        return EquationBlock(self.labels.equation(model, model.primary))

    def _results(self, tables: ModelTables) -> Iterator[Block | None]:
        fit = self.model.headline
        if self.model.repeats:
            yield tables.quantities()  # a test of their mean against zero would depend on the unit
            return
        yield from (
            equivalence_table(self.model, self.labels),
            tables.coefficients(),
            variance_table(fit.variances, self.labels, self.level),
            self.named(self.own_lines),
            tables.quantities(),
            standards_table(fit.standards, self.model.spec.tolerance),
        )
        yield from (tables.measures(), tables.anova(), tables.predictions())
        yield from (slopes_table(tables, term) for term in dict.fromkeys(slope.term for slope in fit.slopes))
        yield from (contrasts_table(tables, term) for term in dict.fromkeys(c.term for c in fit.contrasts if c.within))
        for term in dict.fromkeys(mean.term for mean in fit.means):
            yield self.named([self.by_term[term]] if term in self.by_term else [])
            yield from (means_table(tables, term), contrasts_table(tables, term))
            yield self.named(self._contrast_figures(term))

    def _of_chart(self) -> Iterator[Block]:
        if self.model.chart:
            yield signals_table(self.model, self.labels)
            yield self.named(history_figures(self.model, self.labels))
        if self.model.chart and not self.model.chart.lacking:
            limits = ModelTables(self.model, self.labels, self.level).quantities()
            yield replace(limits, caption=f"Centre and SD of {self.response}")

    def unknowns(self) -> list[TableBlock]:
        return unknowns_tables({"": self.model.unknowns}, self.labels, self.level)

    def _panels(self) -> list[Figure]:
        model = self.model
        if not (model.series and model.series.panels):
            return []
        of_effects = [effect_quantiles_figure(each, self.labels) for each in model.series.effect_quantiles]
        of_residuals = diagnostic_figures(
            model.series.panels,
            self.labels.response(model, True, rate=False),
            model.distribution.has_quantile_residuals,
            bool(model.spec.weights),
        )
        return of_residuals + of_effects

    def add_to(self, document: Document, depth: int, in_summary: bool) -> None:
        """`in_summary`: the summary above already has this model's sentences, first warnings and main figure."""
        model = self.model
        title = model_title(model.name)
        weights = f"; weights {model.spec.weights}" if model.spec.weights else ""
        formula = Paragraph(f"Family {model.family.name}; formula {model.spec.formula}{weights}", "note")
        if model.chart or (model.failed and model.repeats):
            brief = [] if in_summary else [Paragraph(self.lead()), attention_box(model.concerns), *self.main]
            document.add(title, depth, [formula, *brief, *self._of_chart()])
            return
        if model.failed:
            document.add(title, depth, [formula, attention_box(model.concerns), *self.unknowns()])
            return
        tables = ModelTables(model, self.labels, self.level)
        opening: list[Block | None]
        if in_summary:
            opening = [attention_box(model.concerns if len(model.concerns) > MOST_IN_SUMMARY else []), self._equation()]
        else:
            opening = [
                Paragraph(self.lead()),
                attention_box(model.concerns),
                *self.unknowns(),
                self._equation(),
                *self.main,
            ]
        document.add(title, depth, [formula, *opening, *self._results(tables)])
        if model.outliers:
            verdict = Paragraph(refit_verdict(model, self.labels))
            document.add("Outliers and refit", depth + 1, [verdict, flagged_table(tables), both_fits_table(tables)])
        heading = "Diagnostics of the refit" if model.primary == "refit" else "Diagnostics"
        if not (model.repeats and model.repeats.are_few):
            document.add(heading, depth + 1, [check_table(tables), self.named(self._panels(), 3)])
        if model.series and model.series.explanation:
            blocks = explain_blocks(model, self.labels)
            named = [self.named(b.items, b.columns) if isinstance(b, Figures) else b for b in blocks]
            document.add("How the fit works", depth + 1, named)
