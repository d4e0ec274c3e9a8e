"""A dataset in brief, for the index and the terminal."""

from typing import Any

from fitbook.config.datasets import Dataset
from fitbook.render.chained_groups import across_groups
from fitbook.render.control_charts import chart_state
from fitbook.render.correlations import correlation_sentence
from fitbook.render.figures.control import control_figure
from fitbook.render.sentences import result
from fitbook.results.findings import GroupFindings, ModelFindings
from fitbook.results.judgements import Concern, State, Status, worst
from fitbook.results.tidy import DatasetFindings
from fitbook.wording.labels import Labels
from fitbook.words import count, listing

_MOST_PROBLEMS = 20
_MOST_CONCERNS = 3
_MOST_ESTIMATES = 100
_MOST_CHARTS = 6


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


def _subject(model: ModelFindings, labels: Labels) -> str:
    """What is measured against what, with their units. Only estimates that agree in this may share an axis."""
    predictors = listing(map(labels.full, model.spec.predictors))
    return labels.response(model, with_unit=True) + (f" against {predictors}" if predictors else "")


def _in_brief(dataset: Dataset, groups: list[GroupFindings], labels: Labels) -> tuple[str, list[Concern]]:
    """The result, and the warnings."""
    level = dataset.settings.level
    if dataset.spec.by:
        by = " / ".join(map(labels.short, dataset.spec.by))
        models = [across_groups(name, groups, by, labels, level) for name in dataset.spec.fitted_models]
        text = " ".join(model.sentence() for model in models[:2]) or f"Correlations in {count(len(groups), 'group')}."
        return text, [warning for model in models for warning in model.warnings(len(models) > 1)]
    (group,) = groups
    named = len(group.models) > 1
    texts = [(f"{model.name}: " if named else "") + result(model, labels, level) for model in group.leading[:2]]
    texts += [correlation_sentence(group, labels, level)] if group.scatter and not texts else []
    others = [model for model in group.models if not (model.passed_over or any(model is own for own in group.leading))]
    warnings = [
        each.about(model.name) if named else each for model in (*group.leading, *others) for each in model.warnings
    ]
    return " ".join(texts), warnings


def index_charts(dataset: Dataset, findings: DatasetFindings) -> list[dict[str, Any]]:
    """Its control charts, drawn for the index. Those whose latest run signals come first."""
    labels = Labels(dataset.spec.labels)
    models = [model for group in findings.groups for model in group.models if model.chart]
    models.sort(key=lambda model: not model.headline.measures.latest_signals)
    charts = []
    for model in models[:_MOST_CHARTS]:
        assert model.chart
        figure = control_figure(model, labels)
        name = " / ".join(filter(None, [dataset.name, model.status.group, model.name]))
        signals = bool(model.headline.measures.latest_signals)
        charts.append(
            {"name": name, "state": chart_state(model.chart), "signals": signals, "svg": figure.svg, "alt": figure.alt}
        )
    return charts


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
            "label": labels.with_unit(model, key),
            "of": _subject(model, labels),
            "is_dose": key.is_dose,
            "estimate": _for_json(key.value.estimate),
            "conf_low": _for_json(key.value.conf_low),
            "conf_high": _for_json(key.value.conf_high),
        }
        for group, model in (fitted if len(groups) <= _MOST_ESTIMATES else [])
        for key in ([] if model.unknowns else model.key_estimates)
        if not key.value.flag and model.status.status is State.OK
    ]
    text, warnings = _in_brief(dataset, groups, labels) if groups else ("", [])
    names = [group.name for group in groups]
    names += [unknown.sample for group in groups for model in group.models for unknown in model.unknowns]
    return {
        "status": worst(findings.statuses).value,
        "problems": problem_lines(findings.statuses),
        "rows": rows,
        "result": text,
        "warnings": sum(len(model.warnings) for _, model in fitted),
        "concerns": [warning.evidence for warning in warnings[:_MOST_CONCERNS]],
        "names": list(dict.fromkeys(filter(None, names))),
        "estimates": estimates,
    }
