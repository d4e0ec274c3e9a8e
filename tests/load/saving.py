"""Write files as other programs do, and read them back."""

import io
from pathlib import Path

from fitbook.config.datasets import Dataset
from fitbook.config.schema import DatasetSpec, Settings
from fitbook.load.columns import type_columns
from fitbook.load.files import read_table
from fitbook.load.inputs import FileInput
from fitbook.load.source import Source
from fitbook.load.table import Request
from fitbook.prepare.dataset import Loader
from fitbook.validation.validate import validate


def read(data, *wanted, **keys):
    spec = DatasetSpec.model_validate({"path": "f", "models": {"m": "y ~ x"}, **keys})
    source = Source("f.csv", data.encode() if isinstance(data, str) else data, "")
    return type_columns(read_table(source, spec, Request(wanted)), spec, ())


def loaded(data, formula="y ~ x", **keys):
    """The rows that the load stage hands to a model."""
    (dataset,) = validate({"datasets": [{"path": "f", "models": {"m": formula}, **keys}]}).datasets
    source = Source("f.csv", data.encode() if isinstance(data, str) else data, "")
    loader = Loader(Dataset("f", Path("f"), dataset, Settings()))
    (group,) = loader.from_input(FileInput(source, dataset))
    return group.frame


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()
