"""The steps in their order: read, name_parts, layout, exclude, columns, controls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from fitbook.arrays import Mask
from fitbook.config.datasets import Dataset
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.expressions.nodes import Node, names
from fitbook.expressions.parser import is_groupwise, parse
from fitbook.load.frame import CellError, Column
from fitbook.load.inputs import Input
from fitbook.prepare.controls import control_results, normalised
from fitbook.prepare.derived import derived_column, spread
from fitbook.prepare.groupwise import GroupwiseEvaluator, PerGroups
from fitbook.prepare.read_rows import read_rows
from fitbook.prepare.rows import Rows
from fitbook.prepare.side_inputs import Opener


@contextmanager
def _hiding_cells(key: str, spec: DatasetSpec) -> Iterator[None]:
    """The cell at fault may be on a row that the filter is there to keep out of the report."""
    try:
        with np.errstate(all="ignore"):
            yield
    except CellError as error:
        if spec.filter:
            raise DataError(f"{error.place}: {key} cannot use this cell.", error.explanation) from None
        raise


def _evaluator(rows: Rows, active: Mask, tree: Node, per: Sequence[str] | None) -> GroupwiseEvaluator:
    frame = rows.frame
    if not is_groupwise(tree):
        per = []
    elif per is None:
        is_course = bool(rows.sizes and frame.wells and frame.wells.times is not None)
        per = [name for name in ("plate", "time")[: 1 + is_course] if name in frame.columns]
    for doubt in rows.doubts if is_groupwise(tree) else ():
        if active[doubt.positions].any():  # no filter would keep it out of a mean
            raise DataError(f"{doubt.problem} {doubt.remedy}", doubt.hint)
    used = frame.having({name: frame.columns[name] for name in (*names(tree), *per)})
    return GroupwiseEvaluator(PerGroups(used.take(active), per))


def _add(rows: Rows, name: str, column: Column, notes: list[str]) -> None:
    rows.frame = rows.frame.having({**rows.frame.columns, name: column})
    rows.notes += notes


def _add_columns(rows: Rows, active: Mask, spec: DatasetSpec) -> None:
    references = np.zeros(len(active), bool)
    for name, column in spec.columns.items():
        tree = parse(column.value)
        evaluator = _evaluator(rows, active, tree, column.per)
        _add(rows, name, *derived_column(name, tree, evaluator, active, spec))
        references[active] |= evaluator.selected
    rows.roles["reference"] = references


def _add_controls(rows: Rows, active: Mask, spec: DatasetSpec) -> None:
    if spec.controls is None:
        return
    tree = normalised(spec.controls)
    evaluator = _evaluator(rows, active, tree, spec.controls.per)
    results = control_results(spec.controls, evaluator)
    _add(rows, spec.controls.column, *derived_column(spec.controls.column, tree, evaluator, active, spec))
    rows.controls = results.plates
    rows.roles |= {role: spread(mask, active, False) for role, mask in results.roles.items()}
    if results.z_primes is not None:
        rows.z_primes = spread(results.z_primes, active, np.nan)


def prepare(data: Input, dataset: Dataset, opener: Opener) -> Rows:
    spec = dataset.spec
    rows = read_rows(data, dataset, opener)
    active = ~rows.is_excluded & ~rows.unused
    if not active.any():
        raise DataError(f"{rows.frame.source}: no row is left after the exclusions.")
    with _hiding_cells("columns", spec):
        _add_columns(rows, active, spec)
    with _hiding_cells("controls", spec):
        _add_controls(rows, active, spec)
    is_prepared = rows.is_prepared or any((spec.plate, spec.wide, spec.layout, spec.columns, spec.controls))
    return replace(rows, is_prepared=is_prepared)
