"""Columns that fitbook makes, and no file spells."""

from collections.abc import Mapping

import pyarrow as pa

from fitbook.config.schema import DatasetSpec
from fitbook.load.columns import type_columns
from fitbook.load.frame import Column
from fitbook.load.needs import labelled_columns
from fitbook.load.table import Table

_FILE_SPELLINGS: dict[str, object] = {"missing": [], "above": [], "below": [], "decimal": None}


def made_columns(
    cells: Mapping[str, pa.Array], spec: DatasetSpec, levels: Mapping[str, list[str]] | None = None
) -> dict[str, Column]:
    """Typed as a file's would be, except that missing: [0] does not take away the time 0."""
    size = len(next(iter(cells.values())))
    table = Table("", dict(cells), size, levels=dict(levels or {}))
    return dict(type_columns(table, spec.model_copy(update=_FILE_SPELLINGS), labelled_columns(spec)).columns)
