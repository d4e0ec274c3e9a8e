"""Which rows go on to the models."""

from collections.abc import Sequence

import numpy as np

from fitbook.arrays import Mask
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import is_logical, names
from fitbook.expressions.parser import parse
from fitbook.load.frame import CellError, Frame, incomplete
from fitbook.load.table import Doubt
from fitbook.words import listing, quote


def _passing(frame: Frame, condition: str | None, candidates: Mask) -> Mask:
    kept = candidates.copy()
    if not condition:
        return kept
    tree = parse(condition)
    rows = frame.having({name: frame.columns[name] for name in names(tree)}).take(candidates)
    try:
        with np.errstate(all="ignore"):
            result = np.broadcast_to(Evaluator(rows)(tree), len(rows))
    except CellError as error:
        # The cell may be on a row that the filter is there to keep out of the report.
        raise DataError(f"{error.place}: the filter cannot be applied to this cell.", error.explanation) from None
    if not is_logical(tree) and not np.isin(result[~np.isnan(result)], (0, 1)).all():
        raise DataError(f"The filter {quote(condition)} is not true or false. Compare it, as in x > 0.")
    # A reading beyond range is left out later, under that reason, and not quietly here.
    is_beyond = np.logical_or.reduce([np.zeros(len(rows), bool), *map(rows.is_beyond, rows.columns)])
    kept[candidates] = (result == 1) | (np.isnan(result) & is_beyond)
    return kept


def _usable(frame: Frame, spec: DatasetSpec) -> Mask:
    """The rows that have the cells which some model or correlation needs."""
    usable = np.zeros(len(frame), bool)
    for model in spec.models.values():
        is_reading = model.unknowns and model.unknowns.in_same_file
        usable |= ~incomplete(frame, names(model.response) if is_reading else model.columns)
    if spec.correlations:
        usable |= np.sum([~frame.missing(name) for name in spec.correlations.columns], axis=0) > 1
    return usable & ~incomplete(frame, spec.by)


def _refuse_doubted(frame: Frame, spec: DatasetSpec, candidates: Mask, doubts: Sequence[Doubt]) -> None:
    usable = _usable(frame, spec)
    for doubt in doubts:
        doubted = np.zeros(len(frame), bool)
        doubted[doubt.positions] = True
        try:
            harmful = bool((_passing(frame, spec.filter, candidates & doubted) & usable).any())
        except DataError:
            harmful = True
        if harmful:
            raise DataError(f"{doubt.problem} {doubt.remedy}", doubt.hint)


def kept_rows(frame: Frame, spec: DatasetSpec, excluded: Mask, doubts: Sequence[Doubt]) -> Mask:
    """The rows that are left after the exclusions and the filter."""
    if doubts:
        _refuse_doubted(frame, spec, ~excluded, doubts)
    kept = _passing(frame, spec.filter, ~excluded)
    if not kept.any():
        factors = [name for name in names(parse(spec.filter or "1")) if frame.columns[name].levels]
        hints = "".join(f" {quote(name)} holds {listing(map(quote, frame.columns[name].levels))}." for name in factors)
        raise DataError(f"{frame.source}: no row is left after the filter and the exclusions.", hints)
    return kept
