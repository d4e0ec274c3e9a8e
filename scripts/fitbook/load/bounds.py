"""Cells such as <0.5, for a model that takes them as bounds."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fitbook.arrays import Integers, Mask
from fitbook.load.frame import Column, Frame


def _is_bound(column: Column) -> Mask:
    beyond = column.beyond
    return np.isfinite(beyond.limits) & (beyond.above != beyond.below) if beyond else np.zeros(len(column.values), bool)


def with_bounds(frame: Frame, names: Collection[str]) -> Frame:
    """In these columns a bound has its number for a value, and so is no longer missing."""
    columns = dict(frame.columns)
    for name in names:
        column = columns[name]
        if not column.beyond:
            continue
        bound = _is_bound(column)
        columns[name] = replace(column, values=np.where(bound, column.beyond.limits, column.values))
        if column.codes is not None:
            codes = np.where(bound, len(column.levels), column.codes)
            columns[name] = replace(columns[name], codes=codes, levels=(*column.levels, "a bound"))
    return frame.having(columns)


def bound_sides(frame: Frame, name: str) -> Integers:
    """-1 where the true value lies below the cell's number, 1 where it lies above, and 0 where it was measured."""
    column = frame.columns[name]
    return np.where(column.beyond.above, 1, -1) * _is_bound(column) if column.beyond else np.zeros(len(frame), int)
