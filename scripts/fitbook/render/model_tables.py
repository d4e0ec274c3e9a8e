"""The tables of a model's estimates, fit and terms."""

from collections.abc import Iterator
from functools import partial

from fitbook.config.families import COUNTS, CURVES, SIGMOIDS
from fitbook.findings import ModelFindings
from fitbook.render import numbers
from fitbook.render.document import Table
from fitbook.render.labels import Labels
from fitbook.render.sentences import dose_unit, instead_of_number
from fitbook.render.tabulate import (
    ADJUSTED_R_SQUARED,
    ERROR,
    ESTIMATE,
    P_VALUE,
    R_SQUARED,
    Column,
    confidence,
    decimals,
    number,
    tabulate,
    whole,
    words,
)
from fitbook.tables import ESTIMATE_COLUMNS, Row
from fitbook.words import listing

CONTRASTS = {"tukey": "Tukey", "dunnett": "Dunnett", "games_howell": "Games-Howell"}
_QUANTITIES = {
    "potency": "Potency relative to the first level",
    "parallel_potency": "The same with parallel curves",
    "odds_ratio": "Odds ratio",
    "rate_ratio": "Rate ratio",
    "LOD": "Limit of detection",
    "LOQ": "Limit of quantification",
    "LLOQ": "Lowest quantifiable standard",
    "ULOQ": "Highest quantifiable standard",
}
_PREDICTION_REMARKS = {
    "extrapolated": "extrapolated: outside the data",
    "off_curve": "not defined here",
    "missing": "a predictor has no usable value",
}
FITS = {"all": "All rows", "refit": "Refit"}


class ModelTables:
    def __init__(self, model: ModelFindings, labels: Labels, level: float) -> None:
        self.model, self.labels, self.level, self.spec = model, labels, level, model.spec
        self.term = Column(
            "Parameter" if self.spec.family in CURVES else "Term",
            lambda row: labels.coefficient(model, row["term"]),
            False,
        )
        self.ratio = number("z" if self.spec.has_known_scale else "t", "statistic", numbers.statistic)
        self.test = self.ratio._replace(header="χ²" if self.spec.has_known_scale else "F")

    def supported(self, rows: list[Row], noun: str = "dose") -> list[Row]:
        """The rows, with a remark in place of each number that the data do not support."""
        hidden = dict.fromkeys(ESTIMATE_COLUMNS)
        return [
            row | {"remark": "at its bound" if row["flag"] else ""}
            if row["flag"] in ("", "at_bound")
            else row | hidden | {"remark": instead_of_number(row, self.model, self.labels, noun)}
            for row in rows
        ]

    def _coefficient_notes(self) -> Iterator[str]:
        spec = self.spec
        if spec.fixed:
            yield f"Fixed: {listing(f'{name} = {numbers.plain(value)}' for name, value in spec.fixed.items())}."
        if spec.family in SIGMOIDS:
            yield f"As in R's drc, a positive b means a {'rising' if spec.family[:2] == 'W2' else 'falling'} curve."
        if spec.family in COUNTS:
            yield f"On the {'log odds' if spec.family == 'binomial' else 'log'} scale."
        if spec.errors == "HC3":
            yield "Standard errors are HC3."

    def coefficients(self) -> Table:
        tests = [] if self.spec.family in SIGMOIDS else [self.ratio, P_VALUE]
        columns = [self.term, ESTIMATE, ERROR, confidence(self.level), *tests, words("Remark", "remark")]
        rows = self.supported(self.model.rows("coefficients"))
        return tabulate("Estimates", rows, columns, " ".join(self._coefficient_notes()), "coefficients")

    def _quantity(self, row: Row) -> str:
        name, _, of = row["quantity"].partition(":")
        if name.endswith("_ratio"):
            return f"{_QUANTITIES[name]}, {self.labels.coefficient(self.model, of)}"
        text = _QUANTITIES.get(name) or name.replace("EDabs", "Dose at a response of ")
        unit = "" if "potency" in name else dose_unit(self.model, self.labels).strip()
        return text + (f", {of}" if of else "") + (f" ({unit})" if unit else "")

    def quantities(self) -> Table:
        value = Column(
            "Estimate",
            lambda row: numbers.estimate(row) if "method" in row else numbers.significant(row.get("estimate")),
        )
        columns = [
            Column("Quantity", self._quantity, False),
            value,
            confidence(self.level),
            words("Remark", "remark"),
        ]
        return tabulate("Derived quantities", self.supported(self.model.rows("quantities")), columns, file="quantities")

    def _measure_notes(self) -> Iterator[str]:
        own = self.model.measures()
        spread = [numbers.significant(own[f"residual_{part}"]) for part in ("min", "q1", "median", "q3", "max")]
        kind = "Weighted residuals" if self.spec.weights else "Residuals"
        yield f"{'Deviance residuals' if self.spec.family in COUNTS else kind} (minimum, quartiles, maximum):"
        yield f"{', '.join(spread)}."
        if "r_squared" in own and self.spec.family not in CURVES and "(Intercept)" not in self.model.term_parts:
            yield "With no intercept, R² is uncentred and cannot be compared with the usual one."
        if "r_squared" in own and self.model.rows("models", "refit"):
            yield "A refit's higher R² is no proof that it is better."

    def measures(self) -> Table:
        """One row for each fit, so that a refit stands beside the fit to all rows."""
        rows = self.model.tables["models"]
        columns = [Column("Fit", lambda row: FITS[row["fit"]], False)] if len(rows) > 1 else []
        columns += [whole("n", "n"), whole("Res. df", "df_residual")]
        if self.spec.family in COUNTS:
            columns += [number("Deviance", "deviance"), number("Null deviance", "null_deviance")]
        else:
            columns += [number("Residual SD", "sigma"), R_SQUARED, ADJUSTED_R_SQUARED]
        columns += [self.test, P_VALUE, decimals("AIC", "aic", 1), decimals("BIC", "bic", 1)]
        return tabulate("Fit", rows, columns, " ".join(self._measure_notes()))

    def anova(self) -> Table:
        own, four_digits = self.model.measures(), partial(numbers.significant, digits=4)
        source = Column("Source", lambda row: self.labels.effect(row["term"]), False)
        sizes = [number("Sum of squares", "sum_sq", four_digits), number("Deviance", "deviance"), whole("df", "df")]
        total, explained, left = (four_digits(own.get(key)) for key in ("ss_total", "ss_model", "rss"))
        note = f"Total sum of squares {total} = model {explained} + residual {left}." if "ss_total" in own else ""
        caption = (
            f"Analysis of {'deviance' if self.spec.family in COUNTS else 'variance'}, type {'I' * self.spec.anova}"
        )
        return tabulate(caption, self.model.rows("anova"), [source, *sizes, self.test, P_VALUE], note, "anova")

    def means(self, term: str) -> Table:
        rows, name = [row for row in self.model.rows("means") if row["term"] == term], self.labels.effect(term)
        columns = [words(name, "level"), whole("n", "n"), ESTIMATE._replace(header="Mean"), ERROR]
        columns += [confidence(self.level), words("Group", "letters")]
        notes = []
        if adjusted := len(self.spec.predictors) > 1:
            notes.append("Other factors' levels count equally, and covariates are at their means.")
        if not all(numbers.known(row["estimate"]) for row in rows):
            notes.append("A dash marks a mean that an empty cell leaves undefined.")
        return tabulate(
            f"{'Adjusted means' if adjusted else 'Means'} of {name}", rows, columns, " ".join(notes), "means"
        )

    def contrasts(self, term: str) -> Table:
        rows = [row for row in self.model.rows("contrasts") if row["term"] == term]
        columns = [words("Contrast", "contrast"), ESTIMATE._replace(header="Difference"), ERROR]
        columns += [confidence(self.level), self.ratio, P_VALUE]
        note = "Intervals and p-values hold for all these comparisons together."
        if self.spec.family in COUNTS:
            note += " Differences are on the link scale."
        if any(set(term.split(":")) < set(row["term"].split(":")) for row in self.model.rows("anova")):
            note += " The factor is part of an interaction, so these are averages that may hold at no single level."
        caption = f"{CONTRASTS.get(self.spec.contrasts)} comparisons of {self.labels.effect(term)}"
        return tabulate(caption, rows, columns, note, "contrasts")

    def _point(self, row: Row) -> str:
        return ", ".join(f"{self.labels.full(name)} = {value}" for name, value in row["values"].items())

    def predictions(self) -> Table:
        rows, notes = self.model.rows("predictions"), []
        if any(row["flag"] == "extrapolated" for row in rows):
            notes.append("Extrapolated values are not printed; tables/predictions.csv has them.")
        if any("pred_low" in row and not numbers.known(row["pred_low"]) for row in rows):
            notes.append(f"A prediction interval needs the point's own weight, {self.spec.weights}.")
        rows = [
            {"values": row["values"], "flag": _PREDICTION_REMARKS[row["flag"]]} if row["flag"] else row for row in rows
        ]
        spread = Column(f"{numbers.percent(self.level)} prediction", lambda row: numbers.interval(row, "pred"))
        columns = [Column("At", self._point, False), ESTIMATE, ERROR, confidence(self.level), spread]
        caption = f"Predicted {self.labels.response(self.model, with_unit=True)}"
        columns.append(words("Remark", "flag"))
        return tabulate(caption, rows, columns, " ".join(notes), "predictions", lambda row: row["flag"])
