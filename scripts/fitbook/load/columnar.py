"""Parquet files and in-memory tables. They pass through text, so that one set of rules types every column."""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from fitbook import limits
from fitbook.errors import DataError
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.words import quote


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_duration(column.type):
        column = pc.divide(column.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e9)
    text = pa.chunked_array(column).cast(pa.large_string()).combine_chunks()
    if pa.types.is_boolean(column.type):
        text = pc.utf8_upper(text)
    return pc.utf8_trim_whitespace(text).fill_null("")


def columnar_table(
    source: str, header: Sequence[str], size: int, column: Callable[[int], pa.ChunkedArray], request: Request
) -> Table:
    cells = {}
    for name, position in request.positions(header, source).items():
        try:
            cells[name] = _as_text(column(position))
        except pa.ArrowException as error:
            raise DataError(
                f"{source}, column {quote(name)} cannot be read as numbers, dates or text: {error}"
            ) from None
    if not size:
        raise DataError(f"{source} has no data rows.")
    return Table(source, cells, size)


def read_parquet(source: Source, request: Request) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(source.data))
        header, layout = file.schema_arrow.names, file.metadata
        stored = sum(layout.row_group(index).total_byte_size for index in range(layout.num_row_groups))
        if max(stored, 8 * layout.num_rows * len(header)) > limits.FILE_BYTES:
            raise DataError(f"{source.name} is over {limits.FILE_BYTES // 10**9} GB unpacked, which is the limit.")
        return columnar_table(source.name, header, layout.num_rows, lambda i: file.read([header[i]])[0], request)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise DataError(f"{source.name} is not a Parquet file that can be read: {error}") from None
