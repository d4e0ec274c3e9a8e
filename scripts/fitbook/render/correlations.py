"""A group's correlations."""

from dataclasses import replace

from fitbook.render.document import Block, Figures
from fitbook.render.figures.groups import matrix_figure
from fitbook.render.tabulate import ESTIMATE, P_VALUE, SIZE, confidence, number, tabulate, words
from fitbook.results.findings import GroupFindings
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import sentence


def correlation_sentence(group: GroupFindings, labels: Labels, level: float) -> str:
    if not (top := group.strongest):
        return "No correlation is defined: each pair needs three complete rows, and values that vary."
    limits = f"{numbers.percent(level)} CI {numbers.interval(top)}; " if numbers.known(top.conf_low) else ""
    return (
        f"The {'strongest ' if len(group.scatter) > 2 else ''}{sentence(top.method)} correlation, "
        f"between {labels.short(top.x)} and {labels.short(top.y)}, "
        f"is {numbers.estimate(top)} ({limits}{numbers.p_clause(top.p_value)}, n = {top.n:,})."
    )


def correlation_figure(group: GroupFindings, labels: Labels) -> Figures:
    figure = matrix_figure(group.scatter, [labels.full(name) for name in group.scatter], group.correlations)
    return Figures([replace(figure, name=f"{group.name}-correlations")])


def correlation_table(group: GroupFindings, labels: Labels, level: float) -> Block:
    columns = [
        words("Columns", lambda row: f"{labels.short(row.x)} and {labels.short(row.y)}"),
        words("Method", lambda row: sentence(row.method)),
        SIZE,
        ESTIMATE,
        confidence(level),
        P_VALUE,
        number("Covariance", lambda row: row.covariance),
    ]
    note = "Each pair uses the rows complete in both columns. The p-values are not adjusted for the number of pairs."
    return tabulate("Correlations", group.correlations, columns, note, "correlations")
