"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from fitbook import limits
from fitbook.config.schema import DELIMITERS, DatasetSpec
from fitbook.encoding import ENCODINGS, encoding_of
from fitbook.errors import DataError
from fitbook.load.cut import cut_table
from fitbook.load.header import HEAD_LINES, FileLine, filled, find_header
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.words import quote

csv.field_size_limit(limits.CONFIG_BYTES)


def records(source: Source, encoding: str, delimiter: str) -> Iterator[FileLine]:
    """Each record with the line on which it starts."""
    text = io.TextIOWrapper(io.BytesIO(source.data), encoding)
    line = 1
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        # The last line shows whether a quote was left open: then it is swallowed, and never comes back as a record.
        reader = csv.reader(_ending_with(text, "\x00"), delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            if cells == ["\x00"] and text.closed:
                return
            if reader.line_num > line and (text.closed or _swallows_rows(cells, delimiter)):
                raise DataError(f"{source.name}, line {line}: a quote is opened there and not closed on the same row.")
            yield line, cells
            line = reader.line_num + 1
    except (csv.Error, UnicodeError) as error:
        raise DataError(f"{source.name}, line {line} or soon after: {error}.") from None


def _ending_with(text: io.TextIOWrapper, marker: str) -> Iterator[str]:
    with text:
        yield from text
    yield marker


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a quoted cell holds what look like further data rows, as between two stray quotes."""
    inner = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return delimiter != " " and any(
        len(parts) >= len(cells) > 1 and any(re.fullmatch(r"-?[\d.,]+", part) for part in parts) for parts in inner
    )


def dialect_notes(encoding: str, delimiter: str) -> list[str]:
    notes = []
    if encoding != "utf_8":
        notes.append(f"The encoding is {ENCODINGS.get(encoding, encoding)}.")
    if delimiter != ",":
        name = next((name for name, mark in DELIMITERS.items() if mark == delimiter), quote(delimiter))
        notes.append(f"Cells are separated by a {name}.")
    return notes


def read_delimited(source: Source, spec: DatasetSpec, request: Request) -> Table:
    encoding = spec.encoding or encoding_of(source.data, source.name)
    candidates, errors = [], []
    for delimiter in [spec.delimiter] if spec.delimiter else DELIMITERS.values():
        rest = records(source, encoding, delimiter)
        try:
            head = [line for line in islice(rest, HEAD_LINES + (spec.header or 0)) if filled(line[1])]
        except DataError as error:
            errors.append(error)
            continue
        if not head:
            raise DataError(f"{source.name} is empty.")
        score, header = find_header(head, [*request.wanted, *request.optional], spec.header)
        # Spaces part the words of any text, so they are the delimiter only where nothing else is.
        candidates.append(((*score[:2], delimiter != " ", *score[2:]), delimiter, head, header, rest))
        if score[0] == len(request.wanted) > 1:
            break
    best = max(candidates, key=lambda candidate: candidate[0], default=None)
    if best is None or (errors and best[0][0] < max(len(request.wanted), 1)):
        raise errors[0]
    _, delimiter, head, header, rest = best
    if "\x00" in "".join(head[header][1]):
        raise DataError(
            f"{source.name} is not a text table, or is UTF-16 with no byte-order mark (set encoding: utf-16le)."
        )
    if spec.header and head[header][0] != spec.header:
        raise DataError(f"{source.name}: header is set to line {spec.header}, which is empty or past the end.")
    table = Table(source.name, {}, 0, delimiter=delimiter, notes=dialect_notes(encoding, delimiter))
    return cut_table(table, head, header, rest, request, spec)
