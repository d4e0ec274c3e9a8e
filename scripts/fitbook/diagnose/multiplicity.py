"""Among many groups some reach p < 0.05 by chance, so each test is also adjusted over the groups."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.results.briefs import Brief
from fitbook.results.findings import GroupFindings
from fitbook.results.tidy import Tables

ADJUSTED = ("models", "coefficients", "anova")  # the tables that have p_adjusted


class Tests(NamedTuple):
    """The p-values of some rows of a table. Those of one family are adjusted together."""

    p_values: Floats
    families: dict[Hashable, list[int]]  # the positions of each family's rows


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Of m values, the i-th lowest becomes the least of m p(j) / j over j >= i. NaN is no test, and stays."""
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(p_values[tested])]
    scaled = p_values[order] * (len(order) / np.arange(1, len(order) + 1))
    found = np.full(len(p_values), nan)
    found[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return found


def tests_in(tables: Tables) -> dict[str, Tests]:
    """A family is one test of one model, in the headline fits of all groups."""
    headline_fits = {keys for keys, fit in zip(tables.keys["models"], tables.records["models"]) if fit.primary}
    found = {}
    for table in ADJUSTED:
        records = tables.records[table]
        families = defaultdict[Hashable, list[int]](list)
        for position, (keys, record) in enumerate(zip(tables.keys[table], records)):
            if keys in headline_fits:
                _, model, _ = keys
                families[model if table == "models" else (model, record.term)].append(position)
        found[table] = Tests(np.array([record.p_value for record in records], float), dict(families))
    return found


def adjusted(parts: Sequence[Tests]) -> list[Floats]:
    """For each part of one table, its column p_adjusted."""
    starts = np.cumsum([0, *(len(part.p_values) for part in parts)])
    p_values = np.concatenate([part.p_values for part in parts])
    families = defaultdict[Hashable, list[Any]](list)
    for start, part in zip(starts, parts):
        for family, positions in part.families.items():
            families[family].append(start + np.array(positions))
    found = np.full(len(p_values), nan)
    for pieces in families.values():
        rows = np.concatenate(pieces)
        found[rows] = benjamini_hochberg(p_values[rows])
    return np.split(found, starts[1:-1])


def _set_adjusted(records: Sequence[Any], tests: Tests) -> None:
    (column,) = adjusted([tests])
    for record, p_value in zip(records, column.tolist()):
        record.p_adjusted = p_value


def adjust_findings(groups: Sequence[GroupFindings]) -> None:
    """Give all of a dataset's groups."""
    tables = Tables(groups)
    for table, tests in tests_in(tables).items():
        _set_adjusted(tables.records[table], tests)


def adjust_briefs(briefs: Sequence[Brief]) -> None:
    """Give those of all of a dataset's groups."""
    families = defaultdict[Hashable, list[int]](list)
    for position, brief in enumerate(briefs):
        families[brief.status.model].append(position)
    _set_adjusted(briefs, Tests(np.array([brief.p_value for brief in briefs], float), families))
