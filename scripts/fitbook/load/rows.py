"""From a table's cells to its typed rows, with those that the file or the config excludes by number."""

import numpy as np

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.columns import type_columns
from fitbook.load.needs import labelled_columns
from fitbook.load.prepared import Rows
from fitbook.load.table import Table
from fitbook.words import count


def typed_rows(table: Table, spec: DatasetSpec) -> Rows:
    frame = type_columns(table, spec, labelled_columns(spec))
    reasons = {exclusion.row: exclusion.reason for exclusion in spec.exclude if exclusion.row}
    if max(reasons, default=0) > len(frame):
        raise DataError(f"{frame.source} has {count(len(frame), 'data row')}, but exclude names row {max(reasons)}.")
    unused = np.zeros(len(frame), bool)
    return Rows(frame, table.notes, table.doubts, table.excluded | reasons, unused, table.is_reshaped)
