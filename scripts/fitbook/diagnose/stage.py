"""The diagnose stage: each model's findings and status, then what compares them."""

import math

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose.comparison import compare_models, scan_degrees
from fitbook.diagnose.correlations import correlations
from fitbook.diagnose.ledger import account
from fitbook.diagnose.model import model_findings
from fitbook.diagnose.series import shown_rows
from fitbook.errors import Failure
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import names
from fitbook.expressions.parser import parse
from fitbook.findings import GroupFindings, ModelFindings, failed_status
from fitbook.fit.sample import LeftOut
from fitbook.fit.stage import Case
from fitbook.load.dataset import Group
from fitbook.load.frame import Column, Frame
from fitbook.tables import Row


def broken_rules(rules: list[str], measures: Row) -> list[str]:
    """A rule on a value that does not exist is broken too: nobody is watching."""
    broken = []
    for rule in rules:
        values = {
            name: float(math.nan if measures.get(name) is None else measures[name]) for name in names(parse(rule))
        }
        frame = Frame.of({name: Column("number", np.array([value])) for name, value in values.items()})
        if not np.all(Evaluator(frame)(parse(rule)) == 1):
            shown = (
                f"{name} is {'not defined' if math.isnan(value) else f'{value:.6g}'}" for name, value in values.items()
            )
            broken.append(f"The rule {rule} is broken: {', '.join(shown)}.")
    return broken


def _findings(case: Case, group: Group, dataset: Dataset) -> ModelFindings:
    found = ModelFindings(case.name, case.spec)
    with case.guarded():
        found = found if case.failure else model_findings(case, group, dataset)
    flagged = [row["row"] for row in found.rows("outliers")]
    used = None if case.failure else case.fits[found.primary].n
    found.tables |= account(group, case.left_out, flagged, found.primary == "refit", bool(case.failure), used)
    found.tables["status"] = [failed_status(case.failure) if case.failure else {"status": "ok", "message": ""}]
    return found


def _add_scans(cases: list[Case], models: dict[str, ModelFindings], dataset: Dataset) -> None:
    for scan, spec in dataset.spec.models.items():
        degrees = {f"{scan}.{degree}" for degree in range(1, (spec.max_degree or 0) + 1)}
        if fitted := [case for case in cases if case.name in degrees and not case.failure]:
            for case, row in zip(fitted, scan_degrees([case.fits["all"] for case in fitted])):
                models[case.name].tables["scans"] = [row | {"fit": "all", "scan": scan}]


def _apply_rules(found: ModelFindings, dataset: Dataset) -> None:
    # A scan exists to show that some degrees fit badly, so only the recommended one is held to the rules.
    if not found.failed and not found.passed_over:
        broken = broken_rules([*dataset.spec.require, *found.spec.require], found.measures())
        found.status.update({"status": "rejected", "message": " ".join(broken)} if broken else {})


def _add_correlations(found: GroupFindings, group: Group, dataset: Dataset) -> None:
    if not (spec := dataset.spec.correlations):
        return
    try:
        found.tables["correlations"] = list(correlations(group.frame, spec, dataset.settings.level))
    except Exception as error:
        found.tables["status"] = [{"model": "correlations"} | failed_status(Failure.of(error))]
        return
    rows = shown_rows(len(group.frame), np.zeros(len(group.frame), bool))
    found.scatter = {name: group.frame.numbers(name)[rows] for name in spec.columns}
    if not found.models:
        found.tables["status"] = [{"model": "correlations", "status": "ok", "message": ""}]
        found.tables |= account(group, LeftOut(), [], False)


def diagnose_group(group: Group, cases: list[Case], dataset: Dataset) -> GroupFindings:
    models = {case.name: _findings(case, group, dataset) for case in cases}
    for name, row in compare_models({case.name: case.fits["all"] for case in cases if not case.failure}):
        models[name].tables["comparisons"] = [row | {"fit": "all"}]
    _add_scans(cases, models, dataset)
    for model in models.values():
        _apply_rules(model, dataset)
    found = GroupFindings(group.name, list(models.values()))
    _add_correlations(found, group, dataset)
    return found
