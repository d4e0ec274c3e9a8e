"""A dataset in brief, for the index and the terminal."""

from typing import Any

from fitbook.config.datasets import Dataset
from fitbook.render.sentences import result
from fitbook.results.judgements import State, Status, worst
from fitbook.results.tidy import DatasetFindings
from fitbook.wording.labels import Labels
from fitbook.words import count, listing

_MOST_PROBLEMS = 20
_MOST_ESTIMATES = 100


def problem_lines(statuses: list[Status], with_hints: bool = False) -> list[str]:
    """Models that fail for one reason share a line."""
    places: dict[tuple[State, str], list[str]] = {}
    for each in sorted(statuses, key=lambda status: status.severity):
        if each.status is not State.OK:
            message = each.failure.with_hint if with_hints and each.failure else each.message
            places.setdefault((each.status, message), []).append(" / ".join(filter(None, [each.group, each.model])))
    lines = [f"{listing(names, 3)}: {message}".removeprefix(": ") for (_, message), names in places.items()]
    if len(lines) > _MOST_PROBLEMS:
        lines[_MOST_PROBLEMS:] = [f"And {len(lines) - _MOST_PROBLEMS:,} more: see tables/status.csv."]
    return lines


def _for_json(value: float) -> float | None:
    return value if abs(value) < 1e300 else None


def overview(dataset: Dataset, rows: int, findings: DatasetFindings) -> dict[str, Any]:
    """As it is stored in the manifest."""
    labels = Labels(dataset.spec.labels)
    groups = findings.groups
    fitted = [
        (group.name, model) for group in groups for model in group.models if not (model.failed or model.passed_over)
    ]
    estimates = [
        {
            "group": group,
            "model": model.name,
            "label": label,
            "is_dose": is_dose,
            "estimate": _for_json(value.estimate),
            "conf_low": _for_json(value.conf_low),
            "conf_high": _for_json(value.conf_high),
        }
        for group, model in (fitted if len(groups) <= _MOST_ESTIMATES else [])
        for label, value, is_dose in model.key_estimates
        if not value.flag and model.status.status is State.OK
    ]
    if groups and not dataset.spec.by:
        results = {model.name: result(model, labels, dataset.settings.level) for model in groups[0].leading[:2]}
        text = " ".join(f"{name}: {text}" if len(groups[0].models) > 1 else text for name, text in results.items())
    else:
        text = f"{count(len(groups), 'group')}, {count(len(fitted), 'fitted model')}." if groups else ""
    return {
        "status": worst(findings.statuses).value,
        "problems": problem_lines(findings.statuses),
        "rows": rows,
        "result": text,
        "warnings": sum(len(model.warnings) for _, model in fitted),
        "estimates": estimates,
    }
