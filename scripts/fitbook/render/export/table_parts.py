"""A dataset's tables are printed part by part, in parallel, and then joined."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from fitbook.arrays import Floats
from fitbook.config.datasets import Dataset
from fitbook.diagnose.dataset import ungrouped_ledger
from fitbook.diagnose.multiplicity import ADJUSTED
from fitbook.errors import Failure
from fitbook.prepare.dataset import Origin
from fitbook.render.export.csv_tables import encode_lines, header, lines, number_cells
from fitbook.render.export.headlines import add_headlines, no_result
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import Status
from fitbook.results.tidy import Columns, Tables, observation_batches
from fitbook.tables import COMBINED, HEADLINES
from fitbook.wording.labels import Labels

Lines = Mapping[str, bytes | memoryview]  # some rows of each table that has any, with no header


def group_tables(dataset: Dataset, groups: Sequence[GroupFindings]) -> Tables:
    tables = Tables(groups)
    add_headlines(tables, groups, Labels(dataset.spec.labels))
    return tables


def failure_tables(failure: Failure) -> Tables:
    """Of a dataset that has no groups to speak of."""
    tables = Tables()
    status = Status.failed(failure)
    tables.add_status(status)
    tables.add(HEADLINES, ("", ""), [no_result(status)])
    return tables


def add_own_rows(tables: Tables, dataset: Dataset, origin: Origin) -> None:
    """Those that belong to the dataset, and to none of its groups."""
    if ledger := ungrouped_ledger(dataset, origin):
        tables.add_ledger(ledger)
    tables.add("plates", (), origin.controls)


@dataclass
class Printed:
    """The lines of one part."""

    dataset: str
    whole: dict[str, bytes] = field(default_factory=dict)
    # With `by`, p_adjusted waits for all parts. These are the lines up to that cell and, unless it is last, after it.
    waiting: dict[str, list[list[str]]] = field(default_factory=dict)

    def completed(self, p_adjusted: Mapping[str, Floats]) -> dict[str, bytes]:
        texts = dict(self.whole)
        for table, (before, *after) in self.waiting.items():
            cells = number_cells([p_adjusted[table].tolist()])
            texts[table] = encode_lines(self.dataset, list(map(",".join, zip(before, cells, *after, strict=True))))
        return texts


def _around_p_adjusted(columns: Columns) -> list[list[str]]:
    names = list(columns)
    gap = names.index("p_adjusted")
    return [lines({name: columns[name] for name in side}) for side in (names[:gap], names[gap + 1 :]) if side]


def printed(dataset: str, tables: Tables, waits: bool = False) -> Printed:
    """`waits`: whether p_adjusted is still to be found."""
    found = Printed(dataset)
    for table in tables.filled():
        if waits and table in ADJUSTED:
            found.waiting[table] = _around_p_adjusted(tables.columns(table))
        else:
            found.whole[table] = encode_lines(dataset, lines(tables.columns(table)))
    return found


def write_observations(file: BinaryIO, dataset: str, groups: Sequence[GroupFindings]) -> None:
    """Without the header."""
    for batch in observation_batches(groups):
        file.write(encode_lines(dataset, lines({name: column.tolist() for name, column in batch.items()})))


def join_tables(folder: Path, parts: Iterable[Lines]) -> list[str]:
    """Write every table but observations, holding one part at a time. Returns the names of those that have rows."""
    folder.mkdir(exist_ok=True)
    filled: set[str] = set()
    with ExitStack() as stack:
        files = {table: stack.enter_context((folder / f"{table}.csv").open("wb")) for table in COMBINED}
        for table, file in files.items():
            file.write(header(table))
        for part in parts:
            filled.update(part)
            for table, text in part.items():
                files[table].write(text)
    return [table for table in COMBINED if table in filled]
