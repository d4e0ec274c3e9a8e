"""A dataset in brief, for the index and the terminal."""

import math
from typing import Any

from fitbook.config.datasets import Dataset
from fitbook.findings import GroupFindings, ModelFindings
from fitbook.render import numbers
from fitbook.render.attention import attention
from fitbook.render.labels import Labels
from fitbook.render.sentences import key_estimates, result
from fitbook.tables import Row
from fitbook.words import count, listing

STATUSES = ("failed", "rejected", "ok")
_MOST_PROBLEMS = 20
_MOST_ESTIMATES = 100


def _rank(model: ModelFindings) -> float:
    return next((row["rank"] for row in model.rows("comparisons", "all") if "rank" in row), math.inf)


def leading_models(group: GroupFindings) -> list[ModelFindings]:
    """The fitted models that a summary speaks of: for each response, the best one that was not rejected."""
    fitted = [model for model in group.models if not model.failed and not model.passed_over]
    best: dict[str, ModelFindings] = {}
    for model in sorted(fitted, key=lambda m: (m.status["status"] != "ok", _rank(m))):
        rivals = [row["response"] for row in model.rows("comparisons", "all")]
        best.setdefault(f"response {rivals[0]}" if rivals else f"model {model.name}", model)
    return [model for model in fitted if any(model is chosen for chosen in best.values())]


def status_rows(groups: list[GroupFindings]) -> list[Row]:
    return [row for group in groups for row in group.statuses()]


def worst(rows: list[Row]) -> str:
    return min((row["status"] for row in rows), key=STATUSES.index)


def problem_lines(rows: list[Row], with_hints: bool = False) -> list[str]:
    """Models that fail for one reason share a line."""
    places: dict[tuple[str, str], list[str]] = {}
    for row in sorted(rows, key=lambda row: STATUSES.index(row["status"])):
        if row["status"] != "ok":
            message = row["failure"].with_hint if with_hints and "failure" in row else row["message"]
            places.setdefault((row["status"], message), []).append(
                " / ".join(filter(None, [row.get("group"), row.get("model")]))
            )
    lines = [f"{listing(names, 3)}: {message}".removeprefix(": ") for (_, message), names in places.items()]
    if len(lines) > _MOST_PROBLEMS:
        lines[_MOST_PROBLEMS:] = [f"And {len(lines) - _MOST_PROBLEMS:,} more: see tables/status.csv."]
    return lines


def overview(dataset: Dataset, rows: int, groups: list[GroupFindings], statuses: list[Row]) -> dict[str, Any]:
    labels = Labels(dataset.spec.labels)
    fitted = [
        (group.name, model) for group in groups for model in group.models if not model.failed and not model.passed_over
    ]
    warnings = [item.text for _, model in fitted for item in attention(model, labels) if item.tone == "warn"]
    estimates = [
        {"group": group, "model": model.name, "label": label, "is_dose": is_dose}
        | {
            key: row[key] if numbers.known(row[key]) and abs(row[key]) < 1e300 else None
            for key in ("estimate", "conf_low", "conf_high")
        }
        for group, model in (fitted if len(groups) <= _MOST_ESTIMATES else [])
        for label, row, is_dose in key_estimates(model, labels)
        if not row["flag"]
    ]
    if groups and not dataset.spec.by:
        results = {model.name: result(model, labels, dataset.settings.level) for model in leading_models(groups[0])[:2]}
        text = " ".join(f"{name}: {text}" if len(groups[0].models) > 1 else text for name, text in results.items())
    else:
        text = f"{count(len(groups), 'group')}, {count(len(fitted), 'fitted model')}." if groups else ""
    return {
        "status": worst(statuses),
        "problems": problem_lines(statuses),
        "rows": rows,
        "result": text,
        "warnings": len(warnings),
        "estimates": estimates,
    }
