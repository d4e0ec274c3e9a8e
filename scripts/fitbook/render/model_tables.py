"""The tables of a model's estimates, fit and terms."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fitbook.models.family import AnalysisName
from fitbook.render.document import TableBlock
from fitbook.render.tabulate import (
    ADJUSTED_R_SQUARED,
    ERROR,
    ESTIMATE,
    P_VALUE,
    R_SQUARED,
    SIZE,
    STATISTIC,
    TableColumn,
    confidence,
    decimals,
    if_printable,
    number,
    tabulate,
    whole,
    words,
)
from fitbook.results.estimates import Flag, Prediction, Quantity, Role
from fitbook.results.findings import ModelFindings
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark
from fitbook.words import listing, sentence

CONTRASTS = {"tukey": "Tukey", "dunnett": "Dunnett", "games_howell": "Games-Howell", "dunn": "Dunn"}
FITS = {"all": "All rows", "refit": "Refit"}
_QUANTITIES = {
    "potency": "Potency relative to the reference",
    "parallel_potency": "The same with parallel curves",
    "geometric_mean": "Geometric mean",
    "fold_spread": "Fold spread (highest over lowest)",
    "odds_ratio": "Odds ratio",
    "rate_ratio": "Rate ratio",
    "LOD": "Limit of detection",
    "LOQ": "Limit of quantification",
    "LLOQ": "Lowest quantifiable standard",
    "ULOQ": "Highest quantifiable standard",
}
_PREDICTION_REMARKS = {
    Flag.NONE: "",
    Flag.EXTRAPOLATED: "extrapolated: outside the data",
    Flag.OFF_CURVE: "not defined here",
    Flag.POORLY_DETERMINED: "no interval can be given",
    Flag.MISSING: "a predictor has no usable value",
}
_DENOMINATOR_DF = number("Denominator df", lambda row: row.df_denominator, numbers.df)


class ModelTables:
    def __init__(self, model: ModelFindings, labels: Labels, level: float) -> None:
        self.model = model
        self.labels = labels
        self.level = level
        self.spec = model.spec
        self.fit = model.headline
        self.term = words(model.family.words.term, lambda row: labels.coefficient(model, row.term))
        self.remark = words("Remark", lambda row: remark(row, labels))
        large_sample = math.isinf(self.fit.measures.df_denominator)
        self.ratio = STATISTIC.titled("z" if large_sample else "t").of(if_printable)
        # Satterthwaite's differ from one estimate to the next.
        self.own_df = [number("df", lambda row: row.df, numbers.df).of(if_printable)] if self.fit.variances else []
        # Beside profile intervals of counts, Wald's p could contradict them. The analysis of deviance has the tests.
        profiled = model.distribution.discrete or model.distribution.censored
        self.has_wald_tests = model.family.tests_parameters and (not profiled or self.spec.errors == "HC3")
        self.test = STATISTIC.titled("χ²" if large_sample else "F")

    def _coefficient_notes(self) -> Iterator[str]:
        if self.spec.fixed:
            yield f"Fixed: {listing(f'{name} = {numbers.plain(value)}' for name, value in self.spec.fixed.items())}."
        if note := self.model.family.words.estimates_note:
            yield note
        if self.model.link.scale:
            yield f"{self.labels.response(self.model)}, on the {self.model.link.scale} scale."
        if self.spec.errors == "HC3":
            yield "Standard errors are HC3."

    def coefficients(self) -> TableBlock:
        tests = [*self.own_df, self.ratio, P_VALUE.of(if_printable)] if self.has_wald_tests else []
        columns = [self.term, ESTIMATE, ERROR, confidence(self.level), *tests, self.remark]
        return tabulate(
            "Estimates", self.fit.coefficients, columns, " ".join(self._coefficient_notes()), "coefficients"
        )

    def _quantity(self, row: Quantity) -> str:
        text = self.model.family.words.names.get(row.name) or _QUANTITIES.get(row.name, row.name)
        if row.role in (Role.EFFECTIVE_DOSE, Role.LETHAL_DOSE, Role.DOSE_AT_RESPONSE):
            text = sentence(self.labels.dose(self.model, replace(row, level="")))
        if row.term:
            text += f", {self.labels.coefficient(self.model, row.term)}"
        if row.level:
            text += f", {row.level}"
        unit = self.labels.unit(row.unit_of).strip()
        return f"{text} ({unit})" if unit else text

    def quantities(self) -> TableBlock:
        rows = [row for row in self.fit.quantities if self.model.of_doses or row.role is not Role.LETHAL_DOSE]
        rows = [row for row in rows if row.role is not Role.PARAMETER_RATIO]  # these have a level of their own
        value = TableColumn("Estimate", lambda r: numbers.estimate(r) if r.method else numbers.significant(r.estimate))
        columns = [words("Quantity", self._quantity), value.of(if_printable), confidence(self.level), self.remark]
        return tabulate("Derived quantities", rows, columns, file="quantities")

    def _measure_notes(self) -> Iterator[str]:
        own = self.fit.measures
        spread = own.residual_min, own.residual_q1, own.residual_median, own.residual_q3, own.residual_max
        kind = "Weighted residuals" if self.spec.weights else "Residuals"
        yield f"{'Deviance residuals' if self.model.distribution.discrete else kind} (minimum, quartiles, maximum):"
        yield f"{', '.join(map(numbers.significant, spread))}."
        if numbers.known(own.r_squared) and self.model.through_origin:
            yield "With no intercept, R² is uncentred and cannot be compared with the usual one."
        if numbers.known(own.r_squared) and "refit" in self.model.fits:
            yield "A refit's higher R² is no proof that it is better."

    def measures(self) -> TableBlock:
        """One row for each fit, so that a refit stands beside the fit to all rows."""
        fits = self.model.fits
        columns = [SIZE] if self.fit.variances else [SIZE, whole("Res. df", lambda row: row.df_residual)]
        if self.model.distribution.discrete:
            columns.append(number("Deviance", lambda row: row.deviance))
            columns.append(number("Null deviance", lambda row: row.null_deviance))
        else:
            columns += [number("Residual SD", lambda row: row.sigma), R_SQUARED, ADJUSTED_R_SQUARED]
        columns += [
            self.test,
            P_VALUE,
            decimals("AIC", lambda row: row.aic, 1),
            decimals("BIC", lambda row: row.bic, 1),
        ]
        columns = [column.of(lambda key: fits[key].measures) for column in columns]
        names = [words("Fit", FITS.get)] if len(fits) > 1 else []
        return tabulate("Fit", list(fits), names + columns, " ".join(self._measure_notes()))

    def anova(self) -> TableBlock:
        own = self.fit.measures
        four_digits = partial(numbers.significant, digits=4)
        columns = [
            words("Source", lambda row: self.labels.effect(row.term)),
            number("Sum of squares", lambda row: row.sum_sq, four_digits),
            number("Deviance", lambda row: row.deviance),
            whole("df", lambda row: row.df),
            *([] if self.model.family.sums_of_squares or math.isinf(own.df_denominator) else [_DENOMINATOR_DF]),
            self.test,
            P_VALUE,
        ]
        note = ""
        if numbers.known(own.ss_total):
            total, explained, left = map(four_digits, (own.ss_total, own.ss_model, own.rss))
            note = f"Total sum of squares {total} = model {explained} + residual {left}."
        if any(test.in_interaction for test in self.fit.anova):
            note += " The test of a term that is part of an interaction is no verdict on its effect."
        kind = "deviance" if self.model.family.likelihood_ratio else "variance"
        caption = f"Analysis of {kind}, type {'I' * self.spec.anova}"
        if AnalysisName.RANKS in self.model.family.analyses:
            caption = "Kruskal-Wallis test"
            note = ""
        return tabulate(caption, self.fit.anova, columns, note.strip(), "anova")

    def _point(self, row: Prediction) -> str:
        return ", ".join(f"{self.labels.full(name)} = {value}" for name, value in row.values.items())

    def predictions(self) -> TableBlock:
        rows = self.fit.predictions
        notes = []
        unbounded = any(numbers.known(row.estimate) and not numbers.known(row.pred_low) for row in rows)
        if unbounded and self.spec.weights and not self.model.distribution.discrete:
            notes.append(f"A prediction interval needs the point's own weight, {self.spec.weights}.")
        if self.fit.variances:
            notes.append("The estimates are the population's. A prediction interval is for a row of a new level.")
        scale = self.model.scale

        def single(row: Prediction) -> str:
            return numbers.span(*(row.back_prediction if row.back else (row.pred_low, row.pred_high)), row.own)

        columns = [words("At", self._point), ESTIMATE, ERROR]
        if scale.transformed:
            columns[1] = ESTIMATE.titled(self.labels.response(self.model))
            columns.append(ESTIMATE.titled(self.labels.of(scale.subject, with_unit=True)).of(lambda row: row.back))
            notes.append(f"The intervals are of {self.labels.of(scale.subject)}, transformed back.")
        columns.append(confidence(self.level).of(lambda row: row.own))
        columns.append(TableColumn(f"{numbers.percent(self.level)} prediction", single))
        columns.append(words("Remark", lambda row: _PREDICTION_REMARKS[row.flag]))
        caption = f"Predicted {self.labels.response(self.model, with_unit=True, own_scale=True, rate=False)}"
        return tabulate(caption, rows, columns, " ".join(notes), "predictions", lambda row: row.flag)
