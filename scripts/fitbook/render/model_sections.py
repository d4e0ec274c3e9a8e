"""The sections of one model."""

from dataclasses import replace

from fitbook.config.families import COUNTS
from fitbook.findings import ModelFindings
from fitbook.render import numbers
from fitbook.render.attention import attention, checks_sentence, refit_verdict
from fitbook.render.document import Block, Callout, Document, Equation, Figure, Figures, Paragraph
from fitbook.render.explain import explain_blocks
from fitbook.render.figures.chart import HALF, WIDE
from fitbook.render.figures.diagnostics import diagnostic_figures
from fitbook.render.figures.fits import fit_figure
from fitbook.render.figures.groups import MOST_NAMED, forest_figure, groups_figure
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
        fitted = not self.model.failed
        return f"{result(self.model, self.labels, self.level)} {checks_sentence(self.model) if fitted else ''}".strip()

    def _levels(self, tables: ModelTables) -> list[Block]:
        blocks: list[Block] = []
        for term in dict.fromkeys(row["term"] for row in self.model.rows("means")):
            blocks += [self.named([self.by_term[term]] if term in self.by_term else []), *tables.levels(term)]
            rows = [
                row for row in self.model.rows("contrasts") if row["term"] == term and numbers.known(row["conf_low"])
            ]
            if rows:
                caption = (
                    f"{CONTRASTS[self.model.spec.contrasts]}'s simultaneous {numbers.percent(self.level)} intervals "
                    f"for {self.labels.effect(term)}"
                )
                caption += "." if len(rows) <= MOST_NAMED else ", ranked."
                label = (
                    "Difference on the link scale"
                    if self.model.spec.family in COUNTS
                    else f"Difference in {self.response}"
                )
                blocks.append(
                    self.named(
                        [
                            forest_figure(
                                f"contrasts-{term}",
                                [row["contrast"] for row in rows],
                                rows,
                                label,
                                caption,
                                zero=True,
                            )
                        ]
                    )
                )
        return blocks

    def add_to(
        self,
        document: Document,
        title: str,
        depth: int,
        in_summary: bool = False,
        with_panels: bool = True,
        anchor: str = "",
    ) -> None:
        """`in_summary`: the summary above already has this model's sentences, first warnings and main figure."""
        model, series = self.model, self.model.series
        formula = Paragraph(
            f"Family {model.spec.family}; formula {model.spec.formula}"
            + (f"; weights {model.spec.weights}" if model.spec.weights else ""),
            "note",
        )
        if model.failed:
            document.add(title, depth, [formula, attention_box(attention(model, self.labels))], anchor)
            return
        tables = ModelTables(model, self.labels, self.level)
        items = attention(model, self.labels)
        opening: list[Block] = [Paragraph(self.lead()), attention_box(items)]
        if in_summary:
            opening = [attention_box(items)] if len(items) > MOST_IN_SUMMARY else []
        shown = model.measures()["equation"] and len(model.term_parts) <= _MOST_EQUATION_TERMS
        undetermined = any(row["flag"] in ("extrapolated", "poorly_determined") for row in model.rows("coefficients"))
        equation = Equation(self.labels.equation(model, model.primary)) if shown and not undetermined else None
        results = [
            tables.unknowns(tables.unknown_rows()),
            tables.coefficients(),
            tables.quantities(),
            tables.standards(),
            tables.measures(),
            tables.anova(),
        ]
        blocks = [
            formula,
            *opening,
            equation,
            *([] if in_summary else self.main),
            *results,
            tables.predictions(),
            *self._levels(tables),
        ]
        document.add(title, depth, blocks, anchor)
        if model.rows("outliers"):
            document.add(
                "Outliers and refit", depth + 1, [Paragraph(refit_verdict(model, self.labels)), *tables.outliers()]
            )
        panels = []
        if series and series.panels and with_panels:
            panels = diagnostic_figures(
                series.panels, self.response, model.spec.family in COUNTS, bool(model.spec.weights)
            )
        document.add(
            "Diagnostics" + (" of the refit" if model.primary == "refit" else ""),
            depth + 1,
            [tables.checks(), self.named(panels, 3)],
        )
        if series and series.lesson:
            lesson = [
                self.named(b.items, b.columns) if isinstance(b, Figures) else b
                for b in explain_blocks(model, self.labels)
            ]
            document.add("How the fit works", depth + 1, [*lesson])
