"""Findings as the tidy tables. Each column is the record's attribute of the same name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitbook.errors import Failure
from fitbook.numerics.blocks import spans
from fitbook.results.accounts import Ledger
from fitbook.results.findings import GroupFindings, ModelFindings, Observations
from fitbook.results.judgements import Status
from fitbook.tables import COLUMNS, COMBINED

Keys = tuple[str, ...]  # the group and, as far as the table has them, the model and the fit
Columns = dict[str, Sequence[Any]]  # of a table, all but `dataset`

_KEYS = ("dataset", "group", "model", "fit")
_VALUES = {table: attrgetter(*(name for name in COLUMNS[table] if name not in _KEYS)) for table in COMBINED}
# The tables that are lists of FitFindings under their own names.
_OF_A_FIT = (
    "coefficients",
    "anova",
    "means",
    "contrasts",
    "slopes",
    "variances",
    "checks",
    "predictions",
    "unknowns",
    "signals",
    "standards",
    "quantities",
)
_LISTS_OF_A_FIT = attrgetter(*_OF_A_FIT)
_BATCH_ROWS = 20_000  # of observations


class Tables:
    """The records of each table but observations, one for each row, and beside them each row's keys."""

    def __init__(self, groups: Sequence[GroupFindings] = ()) -> None:
        self.keys: dict[str, list[Keys]] = {table: [] for table in COMBINED}
        self.records: dict[str, list[Any]] = {table: [] for table in COMBINED}
        for group in groups:
            self._add_group(group)

    def add(self, table: str, keys: Keys, records: Sequence[Any]) -> None:
        self.keys[table] += [keys] * len(records)
        self.records[table] += records

    def add_status(self, status: Status) -> None:
        self.add("status", (status.group, status.model), [status])

    def add_ledger(self, ledger: Ledger) -> None:
        self.add("ledger", (ledger.group, ledger.model), [ledger])
        self.add("dropped", (ledger.group, ledger.model), ledger.dropped)

    def _add_group(self, group: GroupFindings) -> None:
        for status in group.statuses():
            self.add_status(status)
        for ledger in group.ledgers():
            self.add_ledger(ledger)
        self.add("correlations", (group.name,), group.correlations)
        for model in group.models:
            self._add_model(group.name, model)

    def _add_model(self, group: str, model: ModelFindings) -> None:
        for key, fit in model.fits.items():
            keys = (group, model.name, key)
            self.add("models", keys, [fit.measures])
            for table, records in zip(_OF_A_FIT, _LISTS_OF_A_FIT(fit)):
                if records:
                    self.add(table, keys, records)
        self.add("concerns", (group, model.name), model.concerns)
        self.add("outliers", (group, model.name), model.outliers)
        if model.unread:
            self.add("unknowns", (group, model.name, "all"), model.unread)
        if model.comparison:
            self.add("comparisons", (group, model.name, "all"), [model.comparison])
        if model.scan:
            self.add("scans", (group, model.name, "all"), [model.scan])

    def filled(self) -> list[str]:
        return [table for table, records in self.records.items() if records]

    def columns(self, table: str) -> Columns:
        """Nothing, if the table has no rows."""
        columns = [*zip(*self.keys[table]), *zip(*map(_VALUES[table], self.records[table]))]
        return dict(zip(COLUMNS[table][1:], columns))


def _joined(pieces: list[tuple[Keys, Observations]]) -> dict[str, NDArray[Any]]:
    sizes = [len(observations.row) for _, observations in pieces]
    keys = np.repeat(np.array([keys for keys, _ in pieces], object), sizes, axis=0)
    values = [np.concatenate(column) for column in zip(*(observations for _, observations in pieces))]
    return dict(zip(COLUMNS["observations"][1:], [*keys.T, *values]))


def _pieces(groups: Sequence[GroupFindings]) -> Iterator[tuple[Keys, Observations]]:
    for group in groups:
        for model in group.models:
            for key, fit in model.fits.items():
                keys = (group.name, model.name, key)
                size = len(fit.observations.row)
                if size <= _BATCH_ROWS:
                    yield keys, fit.observations
                    continue
                for rows in spans(size, _BATCH_ROWS):
                    yield keys, Observations._make(column[rows] for column in fit.observations)


def observation_batches(groups: Sequence[GroupFindings]) -> Iterator[dict[str, NDArray[Any]]]:
    """The columns of that table, some thousand rows at a time: small fits are joined, and large ones cut."""
    batch = []
    rows = 0
    for keys, observations in _pieces(groups):
        batch.append((keys, observations))
        rows += len(observations.row)
        if rows >= _BATCH_ROWS:
            yield _joined(batch)
            batch = []
            rows = 0
    if batch:
        yield _joined(batch)


@dataclass
class DatasetFindings:
    """What a report shows."""

    groups: list[GroupFindings] = field(default_factory=list)
    ungrouped: Ledger | None = None  # the rows that belong to no fitted group
    failure: Failure | None = None  # why the file could not be read

    @property
    def statuses(self) -> list[Status]:
        if self.failure:
            return [Status.failed(self.failure)]
        return [status for group in self.groups for status in group.statuses()]

    @property
    def ledgers(self) -> list[Ledger]:
        ledgers = [ledger for group in self.groups for ledger in group.ledgers()]
        return [*ledgers, self.ungrouped] if self.ungrouped else ledgers
