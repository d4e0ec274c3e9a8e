"""A column of cells as text, which is an Arrow array."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Mask


def as_cells(texts: Iterable[str]) -> pa.Array:
    return pa.array(texts, pa.large_string())


def is_among(cells: pa.Array, texts: Iterable[str]) -> Mask:
    return pc.is_in(cells, as_cells(texts)).to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def characters_of(cells: pa.Array) -> bytes:
    """All the cells' text at once. One search in it spares a pass over the cells for what none of them holds."""
    _validity, _offsets, text = cells.buffers()
    return text.to_pybytes() if text else b""
