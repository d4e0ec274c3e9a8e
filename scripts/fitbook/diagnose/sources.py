"""Account for the results that a model read with `from`, and sum up repeats."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.invert import log_unit
from fitbook.expressions.nodes import Call, Node, unwrap
from fitbook.infer.own_scale import as_ratio
from fitbook.load.frame import incomplete
from fitbook.prepare.groups import Group
from fitbook.results.accounts import Reason
from fitbook.results.answers import KeyEstimate, Level
from fitbook.results.estimates import Estimate, Quantity, Role
from fitbook.results.findings import FitFindings, ModelFindings
from fitbook.results.judgements import Concern, Severity, Status
from fitbook.results.sources import Repeat, Repeats, SourcesUsed
from fitbook.wording.labels import Labels
from fitbook.words import count, listing

_FEWEST_TO_CHECK = 8
_BY_THE_MODEL = {Reason.REMOVED: "flagged as an outlier", Reason.ZERO_WEIGHT: "weight zero"}


def _name(row: int, group: Group) -> str:
    """Without the group's own name, which a reader has before them."""
    source = group.sources[row]
    return source.dataset if source.label == group.name else source.name


def _sources_used(model: ModelFindings, group: Group) -> SourcesUsed:
    left_out: dict[str, list[str]] = {}
    columns = model.spec.columns
    for row in group.frame.rows[incomplete(group.frame, columns)].tolist():
        gap = group.sources[row].gap(columns)
        left_out.setdefault(gap.words if gap else "no value", []).append(_name(row, group))
    for reason, words in _BY_THE_MODEL.items():
        if rows := model.ledger.rows(reason):
            left_out[words] = [_name(row, group) for row in rows]
    return SourcesUsed(len(group.frame) - sum(map(len, left_out.values())), len(group.frame), left_out)


def _own_scale(response: Node) -> tuple[Node, float | None]:
    """What is measured and, if the model takes its logarithm, that logarithm's unit."""
    response = unwrap(response)
    unit = log_unit(response)
    if unit and unit > 0 and isinstance(response, Call):
        return unwrap(response.args[0]), unit
    return response, None


def _add_quantities(fit: FitFindings, values: dict[int, float], unit: float) -> tuple[Estimate, float]:
    """The geometric mean, and the highest value over the lowest."""
    intercept = fit.coefficients[0]
    back = as_ratio(intercept, unit)
    mean = Quantity(Role.OF_REPEATS, "geometric_mean", method="mapped", flag=intercept.flag)
    mean.estimate = back.estimate
    mean.conf_low = back.conf_low
    mean.conf_high = back.conf_high
    used = [values[row] for row in fit.observations.row.tolist()]
    spread = Quantity(Role.OF_REPEATS, "fold_spread", estimate=max(used) / min(used))
    fit.quantities += [mean, spread]
    return mean, spread.estimate


def _repeats(model: ModelFindings, group: Group, sources: SourcesUsed) -> Repeats:
    subject, unit = _own_scale(model.spec.response)
    values = dict(zip(group.frame.rows.tolist(), Evaluator(group.frame)(subject).tolist()))
    flagged = {outlier.row for outlier in model.outliers}
    repeats = [Repeat(row, _name(row, group), value, row in flagged) for row, value in values.items()]
    found = Repeats(subject, unit is not None, sources, repeats)
    if model.failed:
        found.lowest = found.highest = float(np.fmax.reduce(list(values.values())))
        return found
    found.mean = model.headline.coefficients[0]
    if unit:
        summaries = {key: _add_quantities(fit, values, unit) for key, fit in model.fits.items()}
        found.mean, found.fold_spread = summaries[model.primary]
    used = [values[row] for row in model.headline.observations.row.tolist()]
    found.lowest = min(used)
    found.highest = max(used)
    return found


def _has_too_few(model: ModelFindings, group: Group, sources: SourcesUsed) -> bool:
    """Whether nothing but their number stands in the way of a mean."""
    if model.spec.predictors or sources.used > 1:
        return False
    try:
        values: Any = Evaluator(group.frame)(model.spec.response)
    except ValueError:
        return False
    return bool(np.isfinite(values).sum() == sources.used)


def _add_too_few(model: ModelFindings, group: Group, sources: SourcesUsed, has_rules: bool) -> None:
    """An inactive compound, or one that was tested once, is a result. It must not fail every run from then on."""
    model.repeats = _repeats(model, group, sources)
    model.answer = [model.repeats]
    message = f"There is no mean: {sources.used} of {count(sources.total, 'repeat')} can be used, and a mean needs two."
    if has_rules:
        model.status.message = f"{message} So its rules cannot be met."
        model.status.failure = None
    else:
        model.status = Status(message=message, group=group.name, model=model.name)


def add_sources(model: ModelFindings, group: Group, labels: Labels, has_rules: bool) -> None:
    if not group.sources or model.chart:
        return
    sources = _sources_used(model, group)
    if model.failed:
        if _has_too_few(model, group, sources):
            _add_too_few(model, group, sources, has_rules)
        return
    has_structure = model.spec.predictors or model.spec.random_effects
    is_mean = not (has_structure or model.distribution.discrete or model.distribution.resistant)
    if not (is_mean and any(isinstance(statement, Level) for statement in model.answer)):
        model.answer += [sources] if sources.left_out else []
        return
    model.repeats = repeats = _repeats(model, group, sources)
    model.answer = [repeats if isinstance(statement, Level) else statement for statement in model.answer]
    assert repeats.mean
    repeats.mean.unit_of = repeats.subject
    model.key_estimates = [KeyEstimate(labels.of(repeats.subject), repeats.mean, repeats.is_geometric)]
    repeats.are_few = sources.used < _FEWEST_TO_CHECK and not model.headline.failed_checks


def source_concerns(model: ModelFindings, group: Group) -> Iterator[Concern]:
    if group.strays:
        names = listing(dict.fromkeys(source.name for source in group.strays), 4)
        evidence = f"Whatever {names} would have added is missing, because of a failure there."
        # A chart warns of its latest run, and not for ever of one that failed.
        is_past = model.chart and model.spec.predictors[0] in group.outlived
        yield Concern("sources", evidence, severity=Severity.NOTE if is_past else Severity.WARN)
    columns = model.spec.columns if group.sources else []
    gaps = [gap for source in group.sources.values() if (gap := source.gap(columns))]
    if not gaps or model.failed or model.chart:
        return
    if any(gap.cause == "flagged" for gap in gaps):
        evidence = "Flagged values are left out. They are often the extreme ones, so the result may be biased."
        yield Concern("sources", evidence, "Look at their reports before you quote it.")
    if any(gap.cause != "flagged" for gap in gaps):
        yield Concern("sources", "Sources that failed or were rejected are left out.", severity=Severity.NOTE)
