"""The sections that set one group's models side by side, and its correlations."""

from dataclasses import replace

from fitbook.findings import GroupFindings
from fitbook.render import numbers
from fitbook.render.document import Block, Figures, Paragraph
from fitbook.render.figures.fits import overlay_figure
from fitbook.render.figures.groups import matrix_figure
from fitbook.render.labels import Labels, flat
from fitbook.render.tabulate import (
    ADJUSTED_R_SQUARED,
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
from fitbook.tables import Row
from fitbook.words import listing, sentence


def _gathered(group: GroupFindings, table: str, key: str) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for model in group.models:
        for row in model.rows(table, "all"):
            found.setdefault(row[key], []).append(row | {"model": model.name, "findings": model})
    return found


def scan_sentences(group: GroupFindings) -> dict[str, str]:
    chosen = {
        scan: row for scan, rows in _gathered(group, "scans", "scan").items() for row in rows if row["recommended"]
    }
    return {scan: f"Degree {row['degree']} is recommended: {row['reason']}." for scan, row in chosen.items()}


def scan_blocks(group: GroupFindings, labels: Labels) -> dict[str, list[Block]]:
    sections: dict[str, list[Block]] = {}
    for scan, rows in _gathered(group, "scans", "scan").items():
        columns = [
            whole("Degree", "degree"),
            R_SQUARED,
            ADJUSTED_R_SQUARED,
        ]
        columns += [
            number("F of top term", "statistic", numbers.statistic),
            P_VALUE,
            decimals("AICc", "aicc", 1),
            number("PRESS", "press"),
        ]
        columns.append(Column("Remark", lambda row: "recommended" if row["recommended"] else "", False))
        equations = [
            whole("Degree", "degree"),
            Column("Equation", lambda row: flat(labels.equation(row["findings"], "all")), False),
        ]
        models = {f"Degree {row['degree']}": row["findings"] for row in rows}
        figure = overlay_figure(models, next(f"Degree {row['degree']}" for row in rows if row["recommended"]), labels)
        note = (
            "All rows. R² can only rise with the degree; AICc and PRESS, the leave-one-out error, "
            "are lower for a better model."
        )
        sections[scan] = [
            Paragraph(scan_sentences(group)[scan]),
            Figures([replace(figure, name=f"{group.name}-{scan}-degrees")] if figure else []),
            tabulate("Degrees", rows, columns, note),
            tabulate("Equations", rows, equations),
        ]
    return sections


def rankings(group: GroupFindings) -> dict[str, list[Row]]:
    """By response, best first. A scan on its own has its own section."""
    found = _gathered(group, "comparisons", "response")
    return {
        response: sorted(rows, key=lambda row: row.get("rank", len(rows) + 1))
        for response, rows in found.items()
        if len({tuple(scan["scan"] for scan in row["findings"].rows("scans", "all")) or row["model"] for row in rows})
        > 1
    }


def ranking_sentence(rows: list[Row]) -> str:
    if "rank" not in rows[0]:
        return "There are too few rows, or too little scatter, to rank the models by AICc."
    close = [f"“{row['model']}”" for row in rows[1:] if row.get("delta_aicc", 9) < 2]
    text = f"Of {len(rows)} models, “{rows[0]['model']}” ranks first by AICc"
    return text + (f", but {listing(close, 4)} {'fits' if len(close) == 1 else 'fit'} about as well." if close else ".")


def comparison_blocks(group: GroupFindings, labels: Labels, with_sentence: bool) -> list[Block]:
    blocks: list[Block] = []
    for response, rows in rankings(group).items():
        columns = [
            whole("Rank", "rank"),
            words("Model", "model"),
            decimals("AICc", "aicc", 1),
            decimals("ΔAICc", "delta_aicc", 1),
        ]
        columns += [
            decimals("Weight", "weight", 2),
            number("PRESS", "press", lambda v: numbers.significant(v, 4)),
            words("Tested against", "nested"),
        ]
        columns += [
            number(
                "F" if "press" in rows[0] and numbers.known(rows[0]["press"]) else "Statistic",
                "statistic",
                numbers.statistic,
            ),
            P_VALUE,
        ]
        note = (
            f"Fitted to the same {rows[0]['n']:,} rows, flagged ones included. "
            "Each test is against the largest model nested in that one."
        )
        blocks += [Paragraph(ranking_sentence(rows))] if with_sentence else []
        blocks.append(tabulate(f"Models of {labels.short(response)}", rows, columns, note, "comparisons"))
    return blocks


def correlation_sentence(group: GroupFindings, labels: Labels) -> str:
    rows = [row for row in group.tables["correlations"] if "estimate" in row]
    if not rows:
        return "No correlation is defined: each pair needs three complete rows, and values that vary."
    top = max((row for row in rows if row["method"] == rows[0]["method"]), key=lambda row: abs(row["estimate"]))
    return (
        f"The {'strongest ' if len(group.scatter) > 2 else ''}{sentence(top['method'])} correlation, "
        f"between {labels.short(top['x'])} and "
        f"{labels.short(top['y'])}, is {numbers.fixed(top['estimate'], 2)} ({numbers.p_clause(top['p_value'])}, "
        f"n = {top['n']:,})."
    )


def correlation_figure(group: GroupFindings, labels: Labels) -> Figures:
    figure = matrix_figure(group.scatter, [labels.full(name) for name in group.scatter], group.tables["correlations"])
    return Figures([replace(figure, name=f"{group.name}-correlations")])


def correlation_table(group: GroupFindings, labels: Labels, level: float) -> Block:
    pair = Column("Columns", lambda row: f"{labels.short(row['x'])} and {labels.short(row['y'])}", False)
    columns = [
        pair,
        Column("Method", lambda row: sentence(row["method"]), False),
        whole("n", "n"),
        ESTIMATE,
        confidence(level),
        P_VALUE,
        number("Covariance", "covariance"),
    ]
    note = "Each pair uses the rows complete in both columns. The p-values are not adjusted for the number of pairs."
    return tabulate("Correlations", group.tables["correlations"], columns, note, "correlations")
