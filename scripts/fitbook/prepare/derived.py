"""The key `columns`: a new column from an expression."""

from dataclasses import replace

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.config.schema import DatasetSpec
from fitbook.expressions.nodes import Node, is_call, names, walk
from fitbook.expressions.parser import AGGREGATES
from fitbook.load.beyond import Beyond
from fitbook.load.cells import as_cells
from fitbook.load.frame import Column, incomplete
from fitbook.load.needs import labelled_columns
from fitbook.prepare.groupwise import GroupwiseEvaluator
from fitbook.prepare.made import made_columns
from fitbook.words import count, quote

_STEP = 0.01  # of a column's largest size: how far a probe moves past the range


def _at_edge(values: Floats, beyond: Beyond) -> Floats:
    """Each cell beyond range at its own limit or, lacking one, at the column's extreme on that side."""
    highest = np.fmax.reduce(values, initial=np.nan)
    lowest = np.fmin.reduce(values, initial=np.nan)
    extremes = np.nan_to_num(np.where(beyond.above, highest, lowest), nan=1)
    return np.where(beyond.either, np.where(np.isnan(beyond.limits), extremes, beyond.limits), values)


def _beyond(tree: Node, evaluator: GroupwiseEvaluator, values: Floats) -> Beyond | None:
    """The side follows from the expression's slope: 100 - od is below range where od is above."""
    columns = evaluator.grouping.frame.columns
    inputs = {name: found for name in names(tree) if (found := columns[name].beyond) and found.either.any()}
    if not inputs:
        return None
    edges = {name: _at_edge(columns[name].values, found) for name, found in inputs.items()}
    at_edge = evaluator.with_values(tree, edges)
    is_beyond = ~np.isnan(at_edge) & (at_edge != values)
    rises = np.zeros(len(values), bool)
    falls = np.zeros(len(values), bool)
    has_limit = is_beyond.copy()
    for name, found in inputs.items():
        step = _STEP * (np.nanmax(np.abs(edges[name])) or 1)
        for side, direction in ((found.above, 1), (found.below, -1)):
            moved = evaluator.with_values(tree, edges | {name: edges[name] + direction * step * side})
            rises |= side & (moved > at_edge)
            falls |= side & (moved < at_edge)
        has_limit &= ~found.either | ~np.isnan(found.limits)
    limits = np.where(has_limit & (rises != falls), at_edge, np.nan)
    return Beyond(is_beyond & (rises | ~falls), is_beyond & (falls | ~rises), limits)


def spread(values: np.ndarray, rows: Mask, filler: float) -> np.ndarray:
    """The values of some rows, among all rows."""
    whole = np.full(len(rows), filler, values.dtype)
    whole[rows] = values
    return whole


def _notes(name: str, tree: Node, evaluator: GroupwiseEvaluator, lost: Mask) -> list[str]:
    frame = evaluator.grouping.frame
    notes = []
    aggregated = {used for node in walk(tree) if is_call(node, *AGGREGATES) for used in names(node)}
    covered = evaluator.selected if evaluator.selected.any() else np.ones(len(frame), bool)
    skipped = np.logical_or.reduce(
        [np.zeros(len(frame), bool), *(frame.is_beyond(used) & covered for used in aggregated)]
    )
    if skipped.any():
        notes.append(f"The aggregates of {quote(name)} leave out {count(int(skipped.sum()), 'cell')} beyond range.")
    if (undefined := lost & ~incomplete(frame, names(tree))).any():
        notes.append(
            f"{quote(name)} has no value in {count(int(undefined.sum()), 'row')} whose own cells are all there, "
            "as from the logarithm of a negative number or an aggregate of no values."
        )
    return notes


def derived_column(
    name: str, tree: Node, evaluator: GroupwiseEvaluator, active: Mask, spec: DatasetSpec
) -> tuple[Column, list[str]]:
    """`active` marks the evaluator's rows among all. The others get no value."""
    values = evaluator.rowwise(tree)
    lost = np.isnan(values)
    beyond = _beyond(tree, evaluator, values)
    if beyond:
        values[beyond.either] = np.nan
        lost &= ~beyond.either
        beyond = Beyond(
            spread(beyond.above, active, False),
            spread(beyond.below, active, False),
            spread(beyond.limits, active, np.nan),
        )
    column = Column("number", spread(values, active, np.nan))
    if name in (*labelled_columns(spec), *spec.factors, *spec.reference):
        texts = [f"{value + 0:.15g}" for value in column.values]
        column = made_columns({name: as_cells(texts)}, spec)[name]
    return replace(column, beyond=beyond), _notes(name, tree, evaluator, lost)
