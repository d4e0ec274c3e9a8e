"""CSV, TSV and other delimited text."""

from itertools import islice

from fitbook.config.schema import DELIMITERS, DatasetSpec
from fitbook.encoding import ENCODINGS, encoding_of
from fitbook.errors import DataError
from fitbook.load.chunks import chunk_lines
from fitbook.load.cut import cut_table
from fitbook.load.header import HEAD_LINES, filled, find_header
from fitbook.load.records import Records
from fitbook.load.source import Source
from fitbook.load.table import Request, Table
from fitbook.words import quote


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
        rest = Records(source, encoding, delimiter)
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
    chunks = rest.chunks(chunk_lines(len(head[header][1])), spec.last_line)
    return cut_table(table, head, header, chunks, request, spec)
