"""The diagnose stage: each model's findings and status, then what compares them."""

import math

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose.concerns import concerns
from fitbook.diagnose.control_chart import latest_signals
from fitbook.diagnose.ledger import account
from fitbook.diagnose.model import model_findings
from fitbook.diagnose.requirements import broken_rules
from fitbook.diagnose.rivals import leading_models, rankings, scan_degrees
from fitbook.diagnose.second_fits import Causes, causes_of_failed_checks
from fitbook.diagnose.series import shown_rows
from fitbook.diagnose.sources import add_sources
from fitbook.errors import Failure
from fitbook.fit.stage import Case, by_model
from fitbook.infer.comparison import compare_models
from fitbook.infer.correlations import correlations
from fitbook.models.sample import LeftOut
from fitbook.prepare.groups import Group
from fitbook.results.estimates import Flag
from fitbook.results.findings import GroupFindings, ModelFindings
from fitbook.results.judgements import State, Status
from fitbook.wording.labels import Labels

_CORRELATIONS = "correlations"  # stands in the place of a model's name


def _add_scans(cases: list[Case], models: dict[str, ModelFindings], dataset: Dataset) -> None:
    for scan, spec in dataset.spec.models.items():
        degrees = {f"{scan}.{degree}" for degree in range(1, (spec.max_degree or 0) + 1)}
        if fitted := [case for case in cases if case.name in degrees and not case.failure]:
            for case, step in zip(fitted, scan_degrees(scan, [case.fits["all"] for case in fitted])):
                models[case.name].scan = step


def _apply_rules(model: ModelFindings, group: Group, dataset: Dataset) -> None:
    # A scan exists to show that some degrees fit badly, so only the recommended one is held to the rules.
    if model.failed or model.passed_over:
        return
    rules = [*dataset.spec.require, *model.spec.require]
    model.has_rules = bool(rules)
    if broken := broken_rules(rules, model.headline, {} if group.z_prime is None else {"z_prime": group.z_prime}):
        model.status.status = State.REJECTED
        model.status.message = " ".join([*broken, *latest_signals(model)])
        for unknown in (unknown for fit in model.fits.values() for unknown in fit.unknowns):
            unknown.flag = Flag.REJECTED


def _add_correlations(found: GroupFindings, group: Group, dataset: Dataset) -> None:
    if not (spec := dataset.spec.correlations):
        return
    try:
        found.correlations = list(correlations(group.frame, spec, dataset.settings.level))
    except Exception as error:
        found.status = Status.failed(Failure.of(error), group.name, _CORRELATIONS)
        return
    defined = [each for each in found.correlations if each.method == spec.methods[0] and not math.isnan(each.estimate)]
    found.strongest = max(defined, key=lambda each: abs(each.estimate), default=None)
    rows = shown_rows(len(group.frame), np.zeros(len(group.frame), bool))
    found.scatter = {name: group.frame.numbers(name)[rows] for name in spec.columns}
    if not found.models:
        found.status = Status(group=group.name, model=_CORRELATIONS)
        found.ledger = account(group, "", LeftOut(), [], False, len(group.frame))


def _group_findings(
    group: Group, cases: list[Case], found: list[ModelFindings], causes: list[Causes], dataset: Dataset, labels: Labels
) -> GroupFindings:
    models = {model.name: model for model in found}
    rivals = {case.name: case.fits["all"] for case in cases if not case.failure and not models[case.name].chart}
    for name, comparison in compare_models(rivals).items():
        models[name].comparison = comparison
    _add_scans(cases, models, dataset)
    for case, model, own in zip(cases, found, causes):
        add_sources(model, group, labels, bool(dataset.spec.require or model.spec.require))
        _apply_rules(model, group, dataset)
        model.concerns = concerns(model, case, own, group, dataset.spec, labels)
    whole = GroupFindings(group.name, found, sources=group.sources)
    whole.levels = [group.frame.label(name, 0) for name in dataset.spec.by]
    whole.rankings = rankings(found)
    whole.leading = leading_models(found)
    _add_correlations(whole, group, dataset)
    return whole


def diagnose_groups(groups: list[Group], cases: list[list[Case]], dataset: Dataset) -> list[GroupFindings]:
    """`cases` holds each group's models. Each model is diagnosed in all groups at once."""
    labels = Labels(dataset.spec.labels)
    findings = []
    causes = []
    for own in by_model(case for of_group in cases for case in of_group):
        models = model_findings(own, groups, dataset, labels)
        headlines = [case.fits.get(model.primary) for case, model in zip(own, models)]
        findings.append(models)
        causes.append(causes_of_failed_checks(models, headlines, dataset.spec.outliers.method))
    return [
        _group_findings(
            group, cases[place], [own[place] for own in findings], [own[place] for own in causes], dataset, labels
        )
        for place, group in enumerate(groups)
    ]
