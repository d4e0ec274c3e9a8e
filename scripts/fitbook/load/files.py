"""Choose the reader by a file's first bytes, whatever its name says."""

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.columnar import read_parquet
from fitbook.load.delimited import read_delimited
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.load.workbook import read_workbook


def read_table(source: Source, spec: DatasetSpec, request: Request) -> Table:
    if not source.data:
        raise DataError(f"{source.name} is empty.")
    if source.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(source, spec, request)
    if source.data.startswith(b"PAR1") and b"\x00" in source.data[:4096]:
        return read_parquet(source, request)
    return read_delimited(source, spec, request)
