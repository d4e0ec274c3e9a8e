"""The tables of a model's estimates, fit and terms."""

import re

from fitbook.config.families import COUNTS, CURVES, SIGMOIDS
from fitbook.findings import ModelFindings
from fitbook.render import numbers
from fitbook.render.document import Table
from fitbook.render.labels import Labels
from fitbook.render.sentences import dose_unit, instead_of_number
from fitbook.render.tabulate import (
    ERROR,
    ESTIMATE,
    P_VALUE,
    Column,
    confidence,
    decimals,
    number,
    tabulate,
    whole,
    words,
)
from fitbook.tables import Row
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
FITS = {"all": "All rows", "refit": "Refit"}


class ModelTables:
    def __init__(self, model: ModelFindings, labels: Labels, level: float) -> None:
        self.model, self.labels, self.level, self.spec = model, labels, level, model.spec
        self.known_scale = self.spec.family in COUNTS and self.spec.errors != "quasi"
        self.term = Column(
            "Parameter" if self.spec.family in CURVES else "Term",
            lambda row: labels.coefficient(model, row["term"]),
            False,
        )
        self.ratio = number("z" if self.known_scale else "t", "statistic", numbers.statistic)

    def supported(self, rows: list[Row], noun: str = "dose") -> list[Row]:
        """The rows, with a remark in place of each number that the data do not support."""
        hidden = dict.fromkeys(("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"))
        return [
            row | {"remark": "at its bound" if row["flag"] else ""}
            if row["flag"] in ("", "at_bound")
            else row | hidden | {"remark": instead_of_number(row, self.model, self.labels, noun)}
            for row in rows
        ]

    def coefficients(self) -> Table:
        tests = [] if self.spec.family in SIGMOIDS else [self.ratio, P_VALUE]
        notes = (
            [f"Fixed: {listing(f'{name} = {numbers.plain(value)}' for name, value in self.spec.fixed.items())}."]
            if self.spec.fixed
            else []
        )
        if self.spec.family in SIGMOIDS:
            notes.append(
                "As in R's drc, "
                f"a positive b means a {'rising' if self.spec.family.startswith('W2') else 'falling'} curve."
            )
        notes += (
            [f"On the {'log odds' if self.spec.family == 'binomial' else 'log'} scale."]
            if self.spec.family in COUNTS
            else []
        )
        notes += ["Standard errors are HC3."] if self.spec.errors == "HC3" else []
        columns = [self.term, ESTIMATE, ERROR, confidence(self.level), *tests, words("Remark", "remark")]
        return tabulate(
            "Estimates", self.supported(self.model.rows("coefficients")), columns, " ".join(notes), "coefficients"
        )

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

    def measures(self) -> Table:
        """One row for each fit, so that a refit stands beside the fit to all rows."""
        rows = self.model.tables["models"]
        columns = [
            Column("Fit", lambda row: FITS[row["fit"]] * (len(rows) > 1), False),
            whole("n", "n"),
            whole("Res. df", "df_residual"),
        ]
        columns += [
            number("Residual SD", "sigma"),
            number("R²", "r_squared", numbers.share),
            number("Adj. R²", "adj_r_squared", numbers.share),
        ]
        columns += (
            [number("Deviance", "deviance"), number("Null deviance", "null_deviance")]
            if self.spec.family in COUNTS
            else []
        )
        columns += [number("χ²" if self.known_scale else "F", "statistic", numbers.statistic), P_VALUE]
        columns += [decimals("AIC", "aic", 1), decimals("BIC", "bic", 1)]
        own = self.model.measures()
        spread = ", ".join(
            numbers.significant(own[f"residual_{part}"]) for part in ("min", "q1", "median", "q3", "max")
        )
        kind = (
            "Deviance residuals"
            if self.spec.family in COUNTS
            else "Weighted residuals"
            if self.spec.weights
            else "Residuals"
        )
        note = f"{kind} (minimum, quartiles, maximum): {spread}."
        if "r_squared" in own and self.spec.family not in CURVES and "(Intercept)" not in self.model.term_parts:
            note += " With no intercept, R² is uncentred and cannot be compared with the usual one."
        return tabulate(
            "Fit",
            rows,
            [*columns],
            note + (" A refit's higher R² is no proof that it is better." if len(rows) > 1 else ""),
        )

    def anova(self) -> Table:
        own = self.model.measures()
        columns = [
            Column("Source", lambda row: self.labels.effect(row["term"]), False),
            number("Sum of squares", "sum_sq", lambda v: numbers.significant(v, 4)),
        ]
        columns += [
            number("Deviance", "deviance"),
            whole("df", "df"),
            number("χ²" if self.known_scale else "F", "statistic", numbers.statistic),
            P_VALUE,
        ]
        total, explained, left = (numbers.significant(own.get(key), 4) for key in ("ss_total", "ss_model", "rss"))
        note = f"Total sum of squares {total} = model {explained} + residual {left}." if "ss_total" in own else ""
        caption = (
            f"Analysis of {'deviance' if self.spec.family in COUNTS else 'variance'}, type {'I' * self.spec.anova}"
        )
        return tabulate(caption, self.model.rows("anova"), columns, note, "anova")

    def levels(self, term: str) -> list[Table]:
        means, contrasts = (
            [row for row in self.model.rows(table) if row["term"] == term] for table in ("means", "contrasts")
        )
        name, adjusted = self.labels.effect(term), len(self.spec.predictors) > 1
        columns = [
            words(name, "level"),
            whole("n", "n"),
            ESTIMATE._replace(header="Mean"),
            ERROR,
            confidence(self.level),
            words("Group", "letters"),
        ]
        note = "Other factors' levels count equally, and covariates are at their means." if adjusted else ""
        note += (
            " A dash marks a mean that an empty cell leaves undefined."
            if any(not numbers.known(row["estimate"]) for row in means)
            else ""
        )
        compared = [
            words("Contrast", "contrast"),
            ESTIMATE._replace(header="Difference"),
            ERROR,
            confidence(self.level),
            self.ratio,
            P_VALUE,
        ]
        remark = "Intervals and p-values hold for all these comparisons together."
        remark += " Differences are on the link scale." if self.spec.family in COUNTS else ""
        if any(
            row["term"] != term and set(term.split(":")) < set(row["term"].split(":"))
            for row in self.model.rows("anova")
        ):
            remark += " The factor is part of an interaction, so these are averages that may hold at no single level."
        return [
            tabulate(f"{'Adjusted means' if adjusted else 'Means'} of {name}", means, columns, note.strip(), "means"),
            tabulate(
                f"{CONTRASTS.get(self.spec.contrasts)} comparisons of {name}",
                contrasts,
                compared,
                remark,
                "contrasts",
            ),
        ]

    def predictions(self) -> Table:
        rows, percent = self.model.rows("predictions"), numbers.percent(self.level)
        remarks = {
            "extrapolated": "extrapolated: outside the data",
            "off_curve": "not defined here",
            "missing": "a predictor has no value",
        }
        rows = [row if not row["flag"] else {"at": row["at"], "flag": remarks[row["flag"]]} for row in rows]
        for name in self.spec.predictors:
            rows = [
                row
                | {
                    "at": re.sub(
                        f"(?<![^ ]){re.escape(name)}(?= = )",
                        self.labels.full(name).replace("\\", "\\\\"),
                        row["at"],
                    )
                }
                for row in rows
            ]
        columns = [
            words("At", "at"),
            ESTIMATE,
            ERROR,
            confidence(self.level),
            Column(f"{percent} prediction", lambda row: numbers.interval(row, "pred")),
        ]
        note = (
            "Extrapolated values are not printed; tables/predictions.csv has them."
            if any("extra" in row["flag"] for row in rows)
            else ""
        )
        if any("pred_low" in row and not numbers.known(row["pred_low"]) for row in rows):
            note += (
                " A prediction interval needs the point's weight: "
                f"give {listing(self.spec.weight_columns)} with each point."
            )
        caption = f"Predicted {self.labels.response(self.model, with_unit=True)}"
        return tabulate(
            caption, rows, [*columns, words("Remark", "flag")], note.strip(), "predictions", lambda row: row["flag"]
        )
