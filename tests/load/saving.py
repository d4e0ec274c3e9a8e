"""Write files as other programs do, and read them back."""

import io

from fitbook.config.schema import DatasetSpec
from fitbook.load.columns import type_columns
from fitbook.load.files import read_table
from fitbook.load.source import Source
from fitbook.load.table import Request


def read(data, *wanted, **keys):
    spec = DatasetSpec.model_validate({"path": "f", "models": {"m": "y ~ x"}, **keys})
    source = Source("f.csv", data.encode() if isinstance(data, str) else data, "")
    return type_columns(read_table(source, spec, Request(wanted)), spec, ())


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()
