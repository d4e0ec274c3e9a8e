"""Expressions that look beyond one row: aggregates and x[condition], within each group of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.config.preparing import PLATE_COLUMNS
from fitbook.errors import DataError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import SELECTION, Call, Node, deparse, is_call, unwrap
from fitbook.expressions.parser import AGGREGATES
from fitbook.load.frame import Frame, incomplete
from fitbook.numerics.cells import cell_summary, combinations
from fitbook.words import quote


class PerGroups:
    """The rows of a frame by their `per` values. A row that lacks one is in no group."""

    def __init__(self, frame: Frame, per: Sequence[str]) -> None:
        self.frame = frame
        self.per = per
        self.is_grouped = ~incomplete(frame, per)
        columns = [frame.columns[name] for name in per]
        # Rows that lack a number must share one code, and NaN equals nothing.
        values = [np.fmax(column.values, -np.inf) if column.codes is None else column.codes for column in columns]
        self.codes = combinations(values) if per else np.zeros(len(frame), int)
        groups, firsts = np.unique(self.codes, return_index=True)
        self.groups = groups[self.is_grouped[firsts]]
        self.firsts = firsts  # a row of each code

    def summary(self, values: Floats, function: str) -> Floats:
        """One value for each code. Missing values are skipped, and a group of nothing else has none."""
        known = self.is_grouped & ~np.isnan(values)
        return cell_summary(values[known], self.codes[known], function, len(self.firsts))

    def counts(self, rows: Mask) -> Integers:
        return np.bincount(self.codes[rows & self.is_grouped], minlength=len(self.firsts))

    def labels(self) -> list[list[str]]:
        """Each code's `per` values."""
        firsts = self.frame.take(self.firsts)
        return [list(values) for values in zip(*map(firsts.labels, self.per))] or [[]]

    def error(self, code: int, problem: str) -> DataError:
        """The values of other columns than well, plate and time may be ones that the filter hides."""
        named = ", ".join(f"{name} {label}" for name, label in zip(self.per, self.labels()[code]))
        if all(name in PLATE_COLUMNS for name in self.per):
            return DataError(f"{self.frame.source}{', ' if named else ''}{named}: {problem}")
        return DataError(
            f"{self.frame.source}, in one of the groups by {', '.join(self.per)}: {problem}", f"It is {named}."
        )

    def require(self, rows: Mask, problem: str) -> None:
        """Every group must have one of these rows."""
        for code in self.groups[self.counts(rows)[self.groups] == 0]:
            raise self.error(code, problem)


class GroupwiseEvaluator(Evaluator):
    def __init__(self, grouping: PerGroups) -> None:
        super().__init__(grouping.frame)
        self.grouping = grouping
        self.selected = np.zeros(len(grouping.frame), bool)  # the rows that any x[condition] chose
        self._summaries: dict[Node, Floats] = {}

    def rowwise(self, node: Node) -> Floats:
        return np.broadcast_to(self(node), len(self.grouping.frame)).astype(float)

    def with_values(self, node: Node, values: Mapping[str, Floats]) -> Floats:
        """The expression with other values in some columns. Aggregates stay as they were first found."""
        self.values = values
        try:
            return self.rowwise(node)
        finally:
            self.values = {}

    def __call__(self, node: Node) -> Any:
        if not isinstance(node, Call) or node.function not in (*AGGREGATES, SELECTION):
            return super().__call__(node)
        if node not in self._summaries:
            by_group = self._single(node) if node.function == SELECTION else self._aggregate(node)
            self._summaries[node] = by_group[self.grouping.codes]
        return self._summaries[node]

    def _chosen(self, selection: Call) -> tuple[Floats, Mask]:
        value, condition = selection.args
        rows = self.rowwise(condition) == 1
        self.grouping.require(rows, f"no row in use has {deparse(condition)}, which {quote(deparse(selection))} needs.")
        self.selected |= rows
        return np.where(rows, self.rowwise(value), np.nan), rows

    def _aggregate(self, call: Call) -> Floats:
        inner = unwrap(call.args[0])
        values = (
            self._chosen(inner)[0] if isinstance(inner, Call) and is_call(inner, SELECTION) else self.rowwise(inner)
        )
        return self.grouping.summary(values, call.function)

    def _single(self, selection: Call) -> Floats:
        values, rows = self._chosen(selection)
        for code in np.flatnonzero(self.grouping.counts(rows) > 1).tolist():
            text = deparse(selection)
            raise self.grouping.error(
                code, f"{quote(text)} chooses several rows. Put it inside an aggregate, as in mean({text}), or set per."
            )
        return self.grouping.summary(values, "max")
