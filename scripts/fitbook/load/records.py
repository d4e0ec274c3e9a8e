"""Delimited text as records, each with the line on which it starts."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook import limits
from fitbook.errors import DataError
from fitbook.load.cells import as_cells, characters_of, matches
from fitbook.load.chunks import Chunk
from fitbook.load.header import FileLine
from fitbook.load.source import Source

csv.field_size_limit(limits.CONFIG_BYTES)

# A last line of our own shows whether a quote was left open: then it is swallowed, and never comes back as a record.
_END = "\x00"


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a quoted cell holds what look like further data rows, as between two stray quotes."""
    inner = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return delimiter != " " and any(
        len(parts) >= len(cells) > 1 and any(re.fullmatch(r"-?[\d.,]+", part) for part in parts) for parts in inner
    )


def _plainly_split(lines: list[str], delimiter: str) -> pa.ListArray | None:
    """The lines' cells, unless it takes a parser to tell which delimiters and line ends count."""
    texts = pc.utf8_rtrim(as_cells(lines), "\n")
    if delimiter == " " or pc.max(pc.binary_length(texts)).as_py() > csv.field_size_limit():
        return None
    if b'"' in characters_of(texts):
        mark = rf"\x{{{ord(delimiter):x}}}"
        cell = rf'(?: *"[^"{mark}]*")?[^"{mark}]*'
        if not matches(texts, f"^{cell}(?:{mark}{cell})*$").all():
            return None
        texts = pc.replace_substring(texts, '"', "")
    return pc.split_pattern(texts, delimiter)


class Records:
    """Reads forwards: the first records one by one, to find the header, and the rest in chunks."""

    def __init__(self, source: Source, encoding: str, delimiter: str) -> None:
        self._name = source.name
        self._delimiter = delimiter
        self._text = io.TextIOWrapper(io.BytesIO(source.data), encoding)
        self._line = 1  # the next one
        self._is_finished = False

    def __iter__(self) -> Iterator[FileLine]:
        return self._parsed(())

    def chunks(self, size: int, last_line: int | None) -> Iterator[Chunk]:
        """What has not been read yet. Whatever follows `last_line` need not be a table."""
        while lines := self._next_lines(size, last_line):
            stop = self._line + len(lines)
            records = _plainly_split(lines, self._delimiter)
            if records is None:
                yield Chunk.of(list(self._parsed(lines, stop)))
            else:
                yield Chunk(np.arange(self._line, stop, dtype=np.int32), records)
                self._line = stop

    def _unreadable(self, line: int, error: Exception) -> DataError:
        return DataError(f"{self._name}, line {line} or soon after: {error}.")

    def _next_lines(self, size: int, last_line: int | None) -> list[str]:
        count = size if last_line is None else min(size, max(last_line + 1 - self._line, 0))
        lines: list[str] = []
        try:
            lines += islice(self._text, count)
        except UnicodeError as error:
            raise self._unreadable(self._line + len(lines), error) from None
        return lines

    def _remaining_lines(self) -> Iterator[str]:
        if self._line == 1 and self._text.read(1) != "\ufeff":
            self._text.seek(0)
        # Not `yield from`, which would close the file when the caller has had enough.
        while line := self._text.readline():
            yield line
        self._is_finished = True
        yield _END

    def _parsed(self, in_hand: Iterable[str], stop: int | None = None) -> Iterator[FileLine]:
        """The records that start before the line `stop`. A quoted cell may run on past the lines in hand."""
        first = self._line
        reader = csv.reader(chain(in_hand, self._remaining_lines()), delimiter=self._delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if cells == [_END] and self._is_finished:
                    return
                line = self._line
                self._line = first + reader.line_num
                if self._line > line + 1 and (self._is_finished or _swallows_rows(cells, self._delimiter)):
                    raise DataError(
                        f"{self._name}, line {line}: a quote is opened there and not closed on the same row."
                    )
                yield line, cells
                if stop and self._line >= stop:
                    return
        except (csv.Error, UnicodeError) as error:
            raise self._unreadable(self._line, error) from None
