"""A mixed model's variance components."""

from fitbook.render.document import TableBlock
from fitbook.render.tabulate import ESTIMATE, confidence, decimals, number, tabulate, words
from fitbook.results.variances import Variance
from fitbook.wording import numbers
from fitbook.wording.labels import Labels


def variance_table(rows: list[Variance], labels: Labels, level: float) -> TableBlock:
    columns = [
        words("Source", lambda row: labels.random_effect(row.grouping, row.parts) if row.grouping else "Residual"),
        number("Levels", lambda row: row.levels or None, numbers.plain),
        ESTIMATE.titled("SD"),
        confidence(level),
        number("Variance", lambda row: row.variance),
        decimals("Share (%)", lambda row: 100 * row.share, 1),
        decimals("Correlation with intercept", lambda row: row.correlation, 2),
    ]
    sloped = any(row.parts for row in rows) and any(row.grouping and not row.parts for row in rows)
    note = "An intercept's SD is that between the levels where the random slopes' columns are 0." if sloped else ""
    return tabulate("Variance components", rows, columns, note, "variances")
