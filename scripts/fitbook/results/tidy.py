"""A dataset's findings as the tidy tables. Each column is the record's attribute of the same name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from fitbook.errors import Failure
from fitbook.results.accounts import Ledger
from fitbook.results.findings import GroupFindings, ModelFindings, Observations
from fitbook.results.judgements import Status
from fitbook.tables import COLUMNS, COMBINED

Keys = tuple[str, ...]  # the group and, as far as the table has them, the model and the fit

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


def _of_model(group: str, model: ModelFindings) -> Iterator[tuple[str, Keys, Iterable[Any]]]:
    for key, fit in model.fits.items():
        keys = (group, model.name, key)
        yield "models", keys, [fit.measures]
        yield from ((table, keys, getattr(fit, table)) for table in _OF_A_FIT)
    yield "unknowns", (group, model.name, "all"), model.unread
    yield "concerns", (group, model.name), model.concerns
    yield "outliers", (group, model.name), model.outliers
    yield "comparisons", (group, model.name, "all"), filter(None, [model.comparison])
    yield "scans", (group, model.name, "all"), filter(None, [model.scan])


@dataclass
class DatasetFindings:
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

    def _records(self) -> Iterator[tuple[str, Keys, Iterable[Any]]]:
        for status in self.statuses:
            yield "status", (status.group, status.model), [status]
        for ledger in self.ledgers:
            yield "ledger", (ledger.group, ledger.model), [ledger]
            yield "dropped", (ledger.group, ledger.model), ledger.dropped
        for group in self.groups:
            yield "correlations", (group.name,), group.correlations
            for model in group.models:
                yield from _of_model(group.name, model)

    def tables(self) -> dict[str, list[tuple[Any, ...]]]:
        """The rows of each table but observations, without the column `dataset`."""
        tables: dict[str, list[tuple[Any, ...]]] = {table: [] for table in COMBINED}
        for table, keys, records in self._records():
            tables[table] += [keys + values for values in map(_VALUES[table], records)]
        return tables

    def observations(self) -> list[tuple[Keys, Observations]]:
        return [
            ((group.name, model.name, key), fit.observations)
            for group in self.groups
            for model in group.models
            for key, fit in model.fits.items()
        ]
