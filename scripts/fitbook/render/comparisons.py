"""The sections that set one group's models side by side."""

from dataclasses import replace

from fitbook.render.document import Block, Figures, Paragraph
from fitbook.render.figures.fits import overlay_figure
from fitbook.render.tabulate import (
    ADJUSTED_R_SQUARED,
    P_VALUE,
    R_SQUARED,
    STATISTIC,
    decimals,
    number,
    tabulate,
    whole,
    words,
)
from fitbook.results.findings import GroupFindings, Ranking
from fitbook.results.measures import ScanStep
from fitbook.wording import numbers
from fitbook.wording.labels import Labels, flat
from fitbook.words import listing

_AICC = decimals("AICc", lambda row: row.aicc, 1)
_DEGREE = whole("Degree", lambda row: row.degree)
_SCAN_COLUMNS = [
    _DEGREE,
    R_SQUARED,
    ADJUSTED_R_SQUARED,
    STATISTIC.titled("F of top term"),
    P_VALUE,
    _AICC,
    number("PRESS", lambda row: row.press),
    words("Remark", lambda row: "recommended" if row.recommended else ""),
]
_SCAN_NOTE = (
    "All rows. R² can only rise with the degree; AICc and PRESS, the leave-one-out error, are lower for a better model."
)


def recommended(group: GroupFindings) -> list[ScanStep]:
    return [model.scan for model in group.models if model.scan and model.scan.recommended]


def scan_sentence(chosen: ScanStep) -> str:
    return f"Degree {chosen.degree} is recommended: {chosen.reason}."


def scan_blocks(group: GroupFindings, chosen: ScanStep, labels: Labels) -> list[Block]:
    models = [model for model in group.models if model.scan and model.scan.scan == chosen.scan]
    figure = overlay_figure({f"Degree {m.spec.degree}": m for m in models}, f"Degree {chosen.degree}", labels)
    equations = [_DEGREE.of(lambda model: model.scan), words("Equation", lambda m: flat(labels.equation(m, "all")))]
    return [
        Paragraph(scan_sentence(chosen)),
        Figures([replace(figure, name=f"{group.name}-{chosen.scan}-degrees")] if figure else []),
        tabulate("Degrees", [model.scan for model in models], _SCAN_COLUMNS, _SCAN_NOTE),
        tabulate("Equations", models, equations),
    ]


def _unranked(ranking: Ranking) -> str:
    names: dict[str, list[str]] = {}
    for name, row in ranking.models:
        if row.reason:
            names.setdefault(row.reason, []).append(f"“{name}”")
    return " ".join(
        f"{listing(own, 4)} {'is' if len(own) == 1 else 'are'} not ranked: {why}." for why, own in names.items()
    )


def ranking_sentence(ranking: Ranking) -> str:
    ranked = [name for name, row in ranking.models if row.rank]
    text = "These models cannot be compared by AICc"
    if len(ranked) > 1:
        text = f"Of {len(ranked)} models, “{ranked[0]}” ranks first by AICc"
    if close := [f"“{name}”" for name in ranking.close]:
        text += f", but {listing(close, 4)} {'fits' if len(close) == 1 else 'fit'} about as well"
    tests = [
        f"The test of “{name}” against “{row.nested}” gives {numbers.p_clause(row.p_value)}."
        for name, row in ranking.models
        if row.reason and numbers.known(row.p_value)
    ]
    return " ".join(filter(None, [f"{text}.", _unranked(ranking), *tests[:3]]))


def ranking_table(ranking: Ranking, labels: Labels) -> Block:
    first = ranking.models[0][1]
    own = [
        whole("Rank", lambda row: row.rank),
        _AICC,
        decimals("ΔAICc", lambda row: row.delta_aicc, 1),
        number("Weight", lambda row: row.weight, numbers.p_value),
        number("PRESS", lambda row: row.press, lambda value: numbers.significant(value, 4)),
        words("Tested against", lambda row: row.nested),
        STATISTIC.titled(
            "F" if all(numbers.known(row.press) for _, row in ranking.models if row.nested) else "Statistic"
        ),
        P_VALUE,
        words("Not ranked, because", lambda row: row.reason),
    ]
    columns = [column.of(lambda row: row[1]) for column in own]
    columns.insert(1, words("Model", lambda row: row[0]))
    note = (
        f"Fitted to the same {first.n:,} rows, flagged ones included. "
        "Each test is against the largest model nested in that one."
    )
    return tabulate(f"Models of {labels.short(ranking.response)}", ranking.models, columns, note, "comparisons")
