"""The tables of a model's outliers and checks."""

from fitbook.config.families import CURVES, SIGMOIDS
from fitbook.render import numbers
from fitbook.render.document import Table
from fitbook.render.model_tables import FITS, ModelTables
from fitbook.render.tabulate import (
    ESTIMATE,
    P_VALUE,
    Column,
    confidence,
    decimals,
    tabulate,
    whole,
    words,
)
from fitbook.tables import Row
from fitbook.words import listing, sentence

CHECKS = {
    "runs": "Runs test",
    "lack_of_fit": "Lack of fit",
    "reset": "RESET",
    "shapiro_wilk": "Shapiro-Wilk",
    "breusch_pagan": "Breusch-Pagan",
    "levene": "Levene",
    "welch": "Welch",
    "durbin_watson": "Durbin-Watson",
    "dispersion": "Dispersion",
    "equal_slopes": "Equal slopes",
    "vif": "VIF",
    "leverage": "Leverage",
    "cooks_distance": "Cook's distance",
    "same_curve": "One curve for all",
    "shared_parameter": "Shared parameter",
    "parallelism": "Parallelism",
}


def outlier_tables(tables: ModelTables) -> list[Table]:
    flagged = [
        whole("Row", "row"),
        Column("Rule", lambda row: sentence(row["method"]).replace("Rout", "ROUT"), False),
        decimals("Statistic", "statistic", 2),
        decimals("Cut-off", "threshold", 2),
    ]
    refit = {row["term"]: row for row in tables.supported(tables.model.rows("coefficients", "refit"))}
    first = [ESTIMATE._replace(header=FITS["all"]), confidence(tables.level)]
    first += [] if tables.spec.family in SIGMOIDS else [P_VALUE]

    def of_refit(column: Column) -> Column:
        header = FITS["refit"] if column is first[0] else column.header
        return Column(header, lambda row: column.cell(refit.get(row["term"], {})))

    columns = [tables.term, *first, *map(of_refit, first)]
    changed = dict(tables.model.changes)
    both = tables.supported(tables.model.rows("coefficients", "all")) if refit else []
    return [
        tabulate("Flagged rows", tables.model.rows("outliers"), flagged, file="outliers"),
        tabulate(
            "Both fits side by side",
            both,
            columns,
            file="coefficients",
            marked=lambda row: row["term"] in changed,
        ),
    ]


def _check_name(tables: ModelTables, row: Row) -> str:
    term = row.get("term") or ""
    return CHECKS[row["check"]] + (
        f", {term if tables.spec.family in CURVES else tables.labels.effect(term)}" if term else ""
    )


def check_table(tables: ModelTables) -> Table:
    rows = tables.model.rows("checks")
    results = {"pass": "Passed", "warn": "Concern", "info": "Note"}
    value = Column(
        "Statistic",
        lambda row: (
            numbers.fixed(row["statistic"], 0) if row["check"] == "runs" else numbers.statistic(row["statistic"])
        ),
    )
    columns = [
        Column("Check", lambda row: _check_name(tables, row), False),
        Column("Result", lambda row: results[row["result"]], False),
        value,
        P_VALUE,
        words("Verdict", "verdict"),
    ]
    reasons: dict[str, list[str]] = {}
    for row in rows:
        if row["result"] == "skipped":
            reasons.setdefault(row["verdict"].removeprefix("Not checked: "), []).append(CHECKS[row["check"]])
    note = " ".join(f"{listing(checks)} not applied: {reason}" for reason, checks in reasons.items())
    return tabulate(
        "Checks",
        [row for row in rows if row["result"] != "skipped"],
        columns,
        note,
        "checks",
        lambda row: row["result"] == "warn",
    )
