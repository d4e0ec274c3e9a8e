"""The tables of a model's outliers and checks."""

from fitbook.models.family import CheckName
from fitbook.render.document import TableBlock
from fitbook.render.model_tables import FITS, ModelTables
from fitbook.render.tabulate import (
    ESTIMATE,
    P_VALUE,
    TableColumn,
    confidence,
    decimals,
    if_printable,
    tabulate,
    whole,
    words,
)
from fitbook.results.judgements import Check, Result
from fitbook.wording import numbers
from fitbook.words import listing, sentence

CHECKS = {
    CheckName.RUNS: "Runs test",
    CheckName.LACK_OF_FIT: "Lack of fit",
    CheckName.RESET: "RESET",
    CheckName.SHAPIRO_WILK: "Shapiro-Wilk",
    CheckName.BREUSCH_PAGAN: "Breusch-Pagan",
    CheckName.LEVENE: "Levene",
    CheckName.WELCH: "Welch",
    CheckName.DURBIN_WATSON: "Durbin-Watson",
    CheckName.DISPERSION: "Dispersion",
    CheckName.EQUAL_SLOPES: "Equal slopes",
    CheckName.RANDOM_SLOPES: "Omitted random effect",
    CheckName.CUSUM: "Cusum",
    CheckName.KRUSKAL_WALLIS: "Kruskal-Wallis",
    CheckName.HC3_ROWS: "Rows for HC3",
    CheckName.VIF: "VIF",
    CheckName.LEVERAGE: "Leverage",
    CheckName.COOKS_DISTANCE: "Cook's distance",
    CheckName.SAME_CURVE: "One curve for all",
    CheckName.SHARED_PARAMETER: "Shared parameter",
    CheckName.PARALLELISM: "Parallelism",
}
_RESULTS = {Result.PASS: "Passed", Result.WARN: "Concern", Result.INFO: "Note"}


def flagged_table(tables: ModelTables) -> TableBlock:
    columns = [
        words("Well", lambda row: row.well),
        whole("Row", lambda row: None if row.well else row.row),
        words("Rule", lambda row: sentence(row.method).replace("Rout", "ROUT")),
        decimals("Statistic", lambda row: row.statistic, 2),
        decimals("Cut-off", lambda row: row.threshold, 2),
    ]
    rows = tables.model.outliers
    masked = any(row.statistic < row.threshold for row in rows)
    note = (
        "A row below its cut-off was hidden by others that were still in the fit when it was taken out."
        if masked
        else ""
    )
    return tabulate("Flagged rows", rows, columns, note, "outliers")


def both_fits_table(tables: ModelTables) -> TableBlock | None:
    model = tables.model
    if "refit" not in model.fits:
        return None
    refit = {each.term: each for each in model.fits["refit"].coefficients if each.term not in model.rebased}
    others = [confidence(tables.level), *([P_VALUE.of(if_printable)] if tables.has_wald_tests else [])]
    columns = [tables.term, ESTIMATE.titled(FITS["all"]), *others]
    columns += [column.of(lambda row: refit.get(row.term)) for column in (ESTIMATE.titled(FITS["refit"]), *others)]
    changed = {change.term for change in model.changes}
    rows = model.fits["all"].coefficients
    note = "Terms that the refit measures from another level cannot be set side by side." if model.rebased else ""
    return tabulate("Both fits side by side", rows, columns, note, "coefficients", lambda row: row.term in changed)


def _statistic(check: Check) -> str:
    return (
        numbers.fixed(check.statistic, 0)
        if check.check in (CheckName.RUNS, CheckName.HC3_ROWS)
        else numbers.statistic(check.statistic)
    )


def check_table(tables: ModelTables) -> TableBlock:
    def name(check: Check) -> str:
        return f"{CHECKS[check.check]}, {tables.labels.effect(check.term)}" if check.term else CHECKS[check.check]

    columns = [
        words("Check", name),
        words("Result", lambda row: _RESULTS[row.result]),
        TableColumn("Statistic", _statistic),
        P_VALUE,
        words("Verdict", lambda row: row.verdict),
    ]
    reasons: dict[str, list[str]] = {}
    for check in tables.fit.checks:
        if check.result is Result.SKIPPED:
            reasons.setdefault(check.finding, []).append(CHECKS[check.check])
    note = " ".join(f"{listing(checks)} not applied: {reason}." for reason, checks in reasons.items())
    note = f"The tests share one level of 5%; each p is the test's own. {note}".strip()
    rows = [check for check in tables.fit.checks if check.result is not Result.SKIPPED]
    return tabulate("Checks", rows, columns, note, "checks", lambda row: row.result is Result.WARN)
