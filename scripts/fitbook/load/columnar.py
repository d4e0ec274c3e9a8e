"""Parquet files and in-memory tables. They pass through text, so that one set of rules types every column."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fitbook import limits
from fitbook.errors import DataError
from fitbook.load.cells import as_cells
from fitbook.load.source import Source
from fitbook.load.table import Request, Table, one_copy
from fitbook.words import quote


class Stored(NamedTuple):
    """A column as Arrow holds it. The field's metadata has what the type leaves unsaid."""

    field: pa.Field
    values: pa.ChunkedArray


def as_level(value: object) -> str:
    return str(value).upper() if isinstance(value, bool) else str(value).strip()


def _period_frequency(field: pa.Field) -> str | None:
    # Arrow knows the type only once pandas has registered it. Until then it is in the metadata.
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return field.type.freq
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None


def _period_starts(values: pa.ChunkedArray, frequency: str) -> pa.ChunkedArray:
    import pandas as pd

    ordinals = values.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
    starts = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp()
    whole_days = starts.equals(starts.normalize())
    return pa.chunked_array([pa.array(starts, pa.date32() if whole_days else None)])


def _categories_as_text(values: pa.ChunkedArray) -> tuple[pa.ChunkedArray, list[str]]:
    """The cells, and the categories in their stored order."""
    chunks = []
    levels: list[str] = []
    for chunk in values.chunks:
        texts = ["" if value is None else as_level(value) for value in chunk.dictionary.to_pylist()]
        chunks.append(as_cells(texts).take(chunk.indices))
        levels += texts
    return pa.chunked_array(chunks, pa.large_string()), list(dict.fromkeys(levels))


def _as_text(column: Stored) -> tuple[pa.Array, list[str] | None]:
    """The cells, and the levels if the column is categorical."""
    field, values = column
    levels = None
    if frequency := _period_frequency(field):
        values = _period_starts(values, frequency)
    elif pa.types.is_duration(values.type):
        values = pc.divide(values.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e9)
    elif pa.types.is_dictionary(values.type):
        values, levels = _categories_as_text(values)
        # polars sorts a Categorical as text: unlike an Enum's, its dictionary is in an order of chance.
        if any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or {}):
            levels = []
    elif pa.types.is_dictionary(field.type):
        # Parquet keeps the order of categories only if they are text.
        values, _ = _categories_as_text(values.dictionary_encode())
        levels = []
    text = values.cast(pa.large_string()).combine_chunks()
    if pa.types.is_boolean(values.type):
        text = pc.utf8_upper(text)
    return pc.utf8_trim_whitespace(text).fill_null(""), levels


def columnar_table(
    source: str, header: Sequence[str], size: int, column: Callable[[int], Stored], request: Request
) -> Table:
    table = Table(source, {}, size)
    for name, positions in request.positions(header, source).items():
        copies = {}
        for position in positions:
            try:
                copies[position], levels = _as_text(column(position))
            except pa.ArrowException as error:
                problem = f"{source}, column {quote(name)} cannot be read as numbers, dates or text."
                raise DataError(problem, str(error)) from None
            if levels is not None:
                table.levels.setdefault(name, levels)
        table.cells[name] = one_copy(name, copies, source)
    if not size:
        raise DataError(f"{source} has no data rows.")
    return table


def _categorical_names(schema: pa.Schema, metadata: dict[bytes, bytes]) -> set[str]:
    """Categories that are numbers come back as plain numbers. The writer's own description tells them apart."""
    described = (schema.pandas_metadata or {}).get("columns", [])
    names = {column.get("field_name") for column in described if column.get("pandas_type") == "categorical"}
    if encoded := metadata.get(b"ARROW:schema"):
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded)))
        names |= {field.name for field in written if pa.types.is_dictionary(field.type)}
    return names


def read_parquet(source: Source, request: Request) -> Table:
    import pyarrow.parquet

    def column(position: int) -> Stored:
        field = schema.field(position)
        earlier_copies = schema.names[:position].count(field.name)
        if field.name in categorical:
            field = field.with_type(pa.dictionary(pa.int32(), field.type))
        values = file.read([field.name])[earlier_copies]
        if len(values) != layout.num_rows:
            raise OSError(f"A column has {len(values)} of {layout.num_rows} rows.")
        return Stored(field, values)

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(source.data), page_checksum_verification=True)
        schema = file.schema_arrow
        layout = file.metadata
        categorical = _categorical_names(schema, layout.metadata or {})
        stored = sum(layout.row_group(index).total_byte_size for index in range(layout.num_row_groups))
        if max(stored, 8 * layout.num_rows * len(schema)) > limits.FILE_BYTES:
            raise DataError(f"{source.name} is over {limits.FILE_BYTES // 10**9} GB unpacked, which is the limit.")
        return columnar_table(source.name, schema.names, layout.num_rows, column, request)
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        raise DataError(
            f"{source.name} is a damaged Parquet file: its layout or a checksum is wrong. Export it again.",
            str(error),
        ) from None
