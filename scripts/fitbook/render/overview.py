"""A dataset in brief, for the index and the terminal."""

from dataclasses import dataclass, field
from typing import Any, Self

from fitbook.config.datasets import Dataset
from fitbook.diagnose.multiplicity import adjust_briefs
from fitbook.render.control_charts import chart_state
from fitbook.render.correlations import correlation_sentence
from fitbook.render.figures.control import control_figure
from fitbook.render.group_sentences import all_warnings, in_words
from fitbook.render.sentences import result
from fitbook.results.briefs import Brief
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
    troubled = (status for status in statuses if status.status is not State.OK)
    for each in sorted(troubled, key=lambda status: status.severity):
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


def _of_lone_group(group: GroupFindings, labels: Labels, level: float) -> tuple[str, list[Concern]]:
    """The result, and the warnings."""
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


def _estimates(groups: list[GroupFindings], labels: Labels) -> list[dict[str, Any]]:
    """For the index's figures."""
    return [
        {
            "group": group.name,
            "model": model.name,
            "label": labels.with_unit(model, key),
            "of": _subject(model, labels),
            "is_dose": key.is_dose,
            "estimate": _for_json(key.value.estimate),
            "conf_low": _for_json(key.value.conf_low),
            "conf_high": _for_json(key.value.conf_high),
        }
        for group in groups
        for model in group.models
        if model.status.status is State.OK and not (model.failed or model.passed_over or model.unknowns)
        for key in model.key_estimates
        if not key.value.flag
    ]


@dataclass
class Summary:
    """What the index needs to know of some groups. It is made part by part, and takes the place of their findings."""

    levels: dict[str, list[str]] = field(default_factory=dict)  # of the `by` columns, for each group
    statuses: list[Status] = field(default_factory=list)
    briefs: list[Brief] = field(default_factory=list)
    estimates: list[dict[str, Any]] = field(default_factory=list)
    lone: tuple[str, list[Concern]] = ("", [])  # without `by`: the result, and the warnings

    @classmethod
    def of(cls, dataset: Dataset, groups: list[GroupFindings], total_groups: int) -> Self:
        labels = Labels(dataset.spec.labels)
        summary = cls(
            {group.name: group.levels for group in groups},
            [status for group in groups for status in group.statuses()],
            [Brief.of(model) for group in groups for model in group.models],
            _estimates(groups, labels) if total_groups <= _MOST_ESTIMATES else [],
        )
        if not dataset.spec.by:
            summary.lone = _of_lone_group(groups[0], labels, dataset.settings.level)
        return summary

    def extend(self, other: Self) -> None:
        self.levels |= other.levels
        self.statuses += other.statuses
        self.briefs += other.briefs
        self.estimates += other.estimates
        self.lone = other.lone


def _across_groups(dataset: Dataset, summary: Summary) -> tuple[str, list[Concern]]:
    adjust_briefs(summary.briefs)
    models = in_words(dataset.spec, summary.briefs, Labels(dataset.spec.labels))
    text = " ".join(model.sentence() for model in models[:2])
    return text or f"Correlations in {count(len(summary.levels), 'group')}.", all_warnings(models)


def overview(dataset: Dataset, rows: int, summary: Summary) -> dict[str, Any]:
    """As it is stored in the manifest. `summary` is of all its groups."""
    text, warnings = _across_groups(dataset, summary) if dataset.spec.by and summary.levels else summary.lone
    names = [*summary.levels, *(unknown.sample for model in summary.briefs for unknown in model.unknowns)]
    return {
        "status": worst(summary.statuses).value,
        "problems": problem_lines(summary.statuses),
        "rows": rows,
        "result": text,
        "warnings": sum(len(model.warnings) for model in summary.briefs if not (model.failed or model.passed_over)),
        "concerns": [warning.evidence for warning in warnings[:_MOST_CONCERNS]],
        "names": list(dict.fromkeys(filter(None, names))),
        "estimates": summary.estimates,
    }
