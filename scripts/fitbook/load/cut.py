"""Cut a table's wanted columns out from between its titles, units, totals and notes."""

from collections.abc import Iterator
from itertools import chain

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.body import NEARBY_ROWS, Body, Label, read_body
from fitbook.load.chunks import Chunk
from fitbook.load.footer import are_totals, note_rows, summary_rows
from fitbook.load.header import FileLine, is_datum, is_units
from fitbook.load.numbers import read_numbers
from fitbook.load.second_table import second_tables
from fitbook.load.subtotals import find_subtotals, subtotal_doubt
from fitbook.load.table import Request, Table, one_copy
from fitbook.load.unnamed import replicates_among, unnamed_after
from fitbook.words import listing, quote

_Positions = dict[str, list[int]]  # of each wanted name; several if its header is repeated


def _without_units(table: Table, below: list[FileLine]) -> list[FileLine]:
    if len(below) < 2:
        return below
    (line, first), (_, second) = below[:2]
    # Units stand above numbers: a first row of levels such as "M" has levels below it too.
    if is_units(first) and any(is_datum(cell) for unit, cell in zip(first, second) if unit.strip()):
        table.notes.append(f"{table.line_word.capitalize()} {line} holds units and was skipped.")
        return below[1:]
    return below


def _subtotals(
    table: Table, body: Body, stop: int, positions: _Positions, request: Request, spec: DatasetSpec
) -> list[Label]:
    # A level that the config lists is meant, and a level of `by` is fitted on its own.
    listed = {(positions[name][0], level) for name in spec.factors.keys() & positions for level in spec.factors[name]}
    grouping = {positions[name][0] for name in positions.keys() & spec.by}
    labels = [
        label
        for label in body.labels
        if label.row < stop and label.column not in grouping and (label.column, label.text) not in listed
    ]
    if not labels:
        return []
    responses = [
        read_numbers(table.cells[name], table.delimiter, spec.decimal, table.sample).values
        for name in request.responses or table.cells
    ]
    predictors = [positions[name][0] for name in request.predictors]
    return list(find_subtotals(body, labels, responses, predictors))


def _refuse_long_row(table: Table, body: Body, header: list[str], stop: int) -> None:
    row = body.first_long_row
    if row is None or row >= stop:
        return
    line, cells = body.whole_rows[row]
    remedy = f" If the table ends above it, set last_line: {body.lines[row - 1]}." if row else ""
    raise DataError(
        f"{table.place(line)}: it has {len(cells)} cells, but the header has {len(header)}. Look for a "
        f"decimal comma, a delimiter in unquoted text, or a missing column name.{remedy}"
    )


def _find_end(
    table: Table,
    body: Body,
    head: list[FileLine],
    header: list[str],
    positions: _Positions,
    request: Request,
    spec: DatasetSpec,
) -> int:
    """How many rows are left without the footer. Rows among them that seem not to be data go to `table.doubts`."""
    size = len(body.lines)
    tail = body.between(size - NEARBY_ROWS, size)
    notes = 0 if spec.last_line else note_rows(tail)
    before_notes = size - notes
    before_totals = before_notes - summary_rows(tail[: len(tail) - notes])
    if not spec.last_line:
        used = [copies[0] for copies in positions.values()]
        table.doubts += second_tables(table, body, header, used, spec.missing, before_totals)
    second_table = min((doubt.positions[0] for doubt in table.doubts if len(doubt.positions) > 1), default=size)
    _refuse_long_row(table, body, header, second_table)
    subtotals = _subtotals(table, body, min(second_table, before_notes), positions, request, spec)
    if second_table == size and all(label.row >= before_totals for label in subtotals):
        if spec.last_line:
            return size
        if are_totals(table, body.between(before_totals, before_notes), before_totals, head):
            return before_totals
    if subtotals:
        table.doubts.append(subtotal_doubt(table, subtotals, header))
    return before_notes if second_table == size else size


def _refuse_replicates(table: Table, body: Body, unnamed: _Positions, where: str, spec: DatasetSpec) -> None:
    for name, run in unnamed.items():
        columns = {position: body.columns[position][: table.size] for position in run}
        if columns and (found := replicates_among(columns, ~table.doubted(), spec.missing)):
            numbers = listing(position + 1 for position in found)
            subject = f"column {numbers} holds" if len(found) == 1 else f"columns {numbers} hold"
            raise DataError(
                f"{where}: {subject} numbers under an empty header, to the right of {quote(name)}. If they are "
                "replicates, set wide to stack them, as in wide: {keep: [dose], names: group, values: response}. "
                "To leave them out, give each such column a name."
            )


def cut_table(
    table: Table, head: list[FileLine], header_index: int, rest: Iterator[Chunk], request: Request, spec: DatasetSpec
) -> Table:
    """Fill the table from a file's first lines, among which is the header, and the rest of them."""
    header_line, header = head[header_index]
    where = table.place(header_line)
    positions = request.positions(header, where)
    if header_index:
        table.notes.append(f"The header is {table.line_word} {header_line}; the text above it was skipped.")
    below = _without_units(table, head[header_index + 1 :])
    table.sample = [cell.strip() for _, cells in below[:100] for cell in cells[:200]]
    chunks = (chunk.up_to(spec.last_line) for chunk in chain([Chunk.of(below)], rest))
    unnamed = {
        name: [other for position in positions[name] for other in unnamed_after(header, position)]
        for name in request.wanted
        if name in positions
    }
    body = read_body(chunks, header, [*chain(*positions.values())], [*chain(*unnamed.values())])
    if not len(body.lines):
        raise DataError(f"{table.source} has a header but no data rows.")
    table.lines = body.lines
    table.cells = {name: body.columns[copies[0]] for name, copies in positions.items()}
    table.size = _find_end(table, body, below, header, positions, request, spec)
    table.lines = body.lines[: table.size]
    _refuse_replicates(table, body, unnamed, where, spec)
    for name, copies in positions.items():
        table.cells[name] = table.cells[name][: table.size]
        if len(copies) > 1:
            data_rows = ~table.doubted()
            one_copy(name, {at: body.columns[at][: table.size].filter(data_rows) for at in copies}, where)
            table.notes.append(f"{quote(name)} is in the file more than once, with the same cells.")
    if body.short_lines:
        table.notes.append(f"Cells absent at the end of line {listing(body.short_lines)} count as missing.")
    if len(footer := body.lines[table.size :]):
        table.notes.append(f"Left out as a summary or note below the data: {table.line_word} {listing(footer)}.")
    if table.lines[-1] - table.lines[0] >= table.size:
        table.notes.append("Empty rows, and line breaks within cells, do not count towards the row numbers.")
    return table
