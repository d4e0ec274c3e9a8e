"""Choose the reader by a file's first bytes, whatever its name says."""

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.columnar import read_parquet
from fitbook.load.delimited import read_delimited
from fitbook.load.prism import is_prism, read_prism
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.load.workbook import is_workbook, read_workbook


def is_parquet(source: Source) -> bool:
    return source.data.startswith(b"PAR1") and b"\x00" in source.data[:4096]


def read_table(source: Source, spec: DatasetSpec, request: Request) -> Table:
    if not source.data:
        raise DataError(f"{source.name} is empty.")
    if is_workbook(source):
        return read_workbook(source, spec, request)
    if is_parquet(source):
        return read_parquet(source, request)
    if is_prism(source):
        return read_prism(source, spec.sheet, request)
    return read_delimited(source, spec, request)
