"""A dataset's results as the rows that `from` reads."""

import math
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from fitbook.config.datasets import Dataset
from fitbook.diagnose.requirements import by_name
from fitbook.prepare.descriptions import Descriptions
from fitbook.prepare.groups import Group
from fitbook.prepare.source_rows import FITS, Carried, SourceRow, encode_rows
from fitbook.results.estimates import Unknown
from fitbook.results.findings import GroupFindings, ModelFindings
from fitbook.results.judgements import State
from fitbook.tables import MEASURES, OF_A_SAMPLE
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark, unknown_remark

_AS_GIVEN = ("point", "replicates", "response", "dilution", "nominal")  # no flag puts these in doubt
_measures_of = attrgetter(*MEASURES)


def _with_state(row: SourceRow, model: ModelFindings) -> SourceRow:
    if model.status.status is State.FAILED:
        return replace(row, cause="failed", problem="the fit failed")
    if model.status.status is State.REJECTED:
        return replace(row, cause="rejected", problem="the fit was rejected")
    return replace(row, cause="flagged", problem="too few repeats") if model.failed else row


def _add(row: SourceRow, name: str, value: float, objection: str = "") -> None:
    if objection:
        row.flagged[name] = objection
    elif math.isfinite(value):
        row.values[name] = float(value)
    else:
        row.flagged[name] = "not defined"


def _of_fit(row: SourceRow, model: ModelFindings, labels: Labels) -> SourceRow:
    if row.cause:
        return row
    # As in `require`, a measure keeps its name, and a coefficient of that name is NAME_estimate.
    measures = dict(zip(MEASURES, _measures_of(model.headline.measures)))
    for name, value in by_name(model.headline).items():
        if name not in measures:
            _add(row, name, value.estimate, remark(value, labels) if value.flag else "")
    row.values |= {name: float(value) for name, value in measures.items() if math.isfinite(value)}
    return row


def _of_sample(group: SourceRow, unknown: Unknown, cells: dict[str, str], labels: Labels) -> SourceRow:
    label = " / ".join(filter(None, [group.label, unknown.name]))
    keys = group.keys | cells | {"sample": unknown.name}
    row = replace(group, label=label, keys=keys, values={}, flagged={})
    objection = unknown_remark(unknown, labels) if unknown.flag else ""
    for name in () if row.cause else OF_A_SAMPLE:
        _add(row, name, getattr(unknown, name), "" if name in _AS_GIVEN else objection)
    return row


def _of_samples(group: SourceRow, model: ModelFindings, described: Descriptions, labels: Labels) -> Iterator[SourceRow]:
    if group.cause and not model.unknowns:
        yield group
    in_layout = model.spec.unknowns and model.spec.unknowns.in_same_file
    for unknown in model.unknowns:
        cells = described.of_rows(unknown.row_numbers) if in_layout else {}
        yield _of_sample(group, unknown, {name: cell for name, cell in cells.items() if cell}, labels)


def carried_rows(
    dataset: Dataset, groups: list[Group], findings: list[GroupFindings], described: Descriptions, pages: list[str]
) -> Carried:
    """`pages` says where each group is shown."""
    labels = Labels(dataset.spec.labels)
    models: dict[str, dict[str, list[SourceRow]]] = {
        name: {FITS: [], "unknowns": []} for name in dataset.spec.fitted_models
    }
    for group, found, page in zip(groups, findings, pages):
        keys = described.of_group(group.frame, dataset.spec.by)
        for model in found.models:
            row = _with_state(SourceRow(dataset.name, group.name, page, keys), model)
            tables = models[model.name]
            if model.spec.unknowns:
                tables["unknowns"] += _of_samples(row, model, described, labels)
            tables[FITS].append(_of_fit(row, model, labels))
    return {name: {table: encode_rows(rows) for table, rows in tables.items()} for name, tables in models.items()}
