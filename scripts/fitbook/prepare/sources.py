"""The table of a dataset with `from`: a row for each result of its sources."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from fitbook.config.preparing import Exclusion
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import names
from fitbook.expressions.parser import parse
from fitbook.load.cells import as_cells
from fitbook.load.frame import CellError
from fitbook.load.header import match_columns
from fitbook.load.plates.scan import Contents
from fitbook.load.table import Request, Table
from fitbook.prepare.rows import Rows
from fitbook.prepare.source_rows import SourceRow
from fitbook.words import quote

DATASET = "dataset"


def _cell(row: SourceRow, name: str) -> str:
    if name == DATASET:
        return row.dataset
    if name in row.keys:
        return row.keys[name]
    return repr(row.values[name]) if name in row.values else ""


@dataclass
class SourcesInput:
    rows: list[SourceRow]
    name: str
    exclusions: list[Exclusion]
    source = None

    @property
    def contents(self) -> Contents:
        raise DataError(f"There are no wells in {self.name}.")

    def _header(self) -> tuple[list[str], set[str]]:
        """And which of its columns hold results."""
        keys = dict.fromkeys([DATASET, *(name for row in self.rows for name in row.keys)])
        results = dict.fromkeys(name for row in self.rows for name in (*row.values, *row.flagged))
        return list(keys | results), results.keys() - keys.keys()

    def _excluded(self) -> dict[int, str]:
        reasons: dict[int, str] = {}
        for exclusion in self.exclusions:
            named = {number: row for number, row in enumerate(self.rows, 1) if row.is_named(exclusion.target)}
            # The row may be missing only because its source has failed.
            lost = any(row.cause == "failed" and exclusion.target.startswith(f"{row.name} / ") for row in self.rows)
            if not named and not lost:
                raise DataError(f"exclude: {quote(exclusion.target)} is not among {self.name}.")
            reasons |= {number: f"{row.name}: {exclusion.reason}" for number, row in named.items()}
        return reasons

    def table(self, request: Request) -> Table:
        if all(row.cause in ("failed", "rejected") for row in self.rows):
            problem = "every source failed or was rejected" if self.rows else "the sources have no such rows"
            raise DataError(f"There is nothing to analyse in {self.name}: {problem}.")
        header, results = self._header()
        positions = match_columns(header, [DATASET, *request.wanted], request.optional, self.name)
        spelt = {name: header[found[0]] for name, found in positions.items()}
        cells = {name: as_cells([_cell(row, own) for row in self.rows]) for name, own in spelt.items()}
        for row in self.rows:
            row.flagged |= {name: row.flagged[own] for name, own in spelt.items() if own in row.flagged}
        numeric = {name for name, own in spelt.items() if own in results}
        return Table(
            self.name,
            cells,
            len(self.rows),
            levels={DATASET: []},
            excluded=self._excluded(),
            number_columns=numeric,
            is_reshaped=True,
        )


def _pass_on_flags(sources: Collection[SourceRow], spec: DatasetSpec) -> None:
    """A column that is derived from a flagged value is missing for the same reason."""
    for name, column in spec.columns.items():
        inputs = names(parse(column.value))
        for source in sources:
            if source.flagged and (gap := source.gap(inputs)):
                source.flagged[name] = gap.words


def with_sources(rows: Rows, sources: list[SourceRow], spec: DatasetSpec) -> Rows:
    """Where a filter cannot decide for want of a source's value, the row must not vanish without a word."""
    _pass_on_flags(sources, spec)
    rows = replace(rows, sources=dict(enumerate(sources, 1)))
    if not spec.filter:
        return rows
    tree = parse(spec.filter)
    try:
        with np.errstate(all="ignore"):
            undecided = np.isnan(np.broadcast_to(Evaluator(rows.frame)(tree), len(sources)))
    except CellError:
        return rows  # the filter itself says what is wrong, without quoting the cell
    for index in np.flatnonzero(undecided & ~rows.is_excluded).tolist():
        if sources[index].cause:
            rows.unfiltered.append(index)
        elif gap := sources[index].gap(names(tree)):
            rows.excluded[index + 1] = f"{sources[index].name}: the filter needs {gap.column} ({gap.words})"
    return rows
