"""The results that a dataset hands on to those that read it with `from`, and the file that carries them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO, Literal, NamedTuple

from pydantic_core import from_json, to_json

CARRIED = "values.json"
FITS = "fits"  # the table that `from` reads unless it names another

Cause = Literal["flagged", "rejected", "failed"]


class Gap(NamedTuple):
    """Why a row of results lacks a value."""

    cause: Cause
    words: str
    column: str = ""  # of a flagged value


@dataclass
class SourceRow:
    """One fit, or one sample, of a source."""

    dataset: str
    label: str = ""  # its group and its sample, as far as it has them
    page: str = "report.html"  # where it is shown, within the source's folder
    keys: dict[str, str] = field(default_factory=dict)  # the cells that describe it
    values: dict[str, float] = field(default_factory=dict)
    flagged: dict[str, str] = field(default_factory=dict)  # in words, for each value that is held back
    cause: Cause | None = None  # why it has no values at all
    problem: str = ""  # the same in words

    @property
    def name(self) -> str:
        return f"{self.dataset} / {self.label}" if self.label else self.dataset

    def is_named(self, name: str) -> bool:
        """By its own name, or as a part of a dataset or group."""
        return f"{self.name} / ".startswith(f"{name} / ")

    def gap(self, columns: Iterable[str]) -> Gap | None:
        """Why it lacks one of these columns, if that is known."""
        if self.cause:
            return Gap(self.cause, self.problem)
        return next((Gap("flagged", self.flagged[name], name) for name in columns if name in self.flagged), None)


def failed_source(dataset: str) -> SourceRow:
    """Stands for all the rows that it would have had."""
    return SourceRow(dataset, cause="failed", problem="the dataset failed")


# For each model and each of its tables, some rows as JSON objects with commas between them.
Carried = dict[str, dict[str, bytes]]


def encode_rows(rows: list[SourceRow]) -> bytes:
    return to_json([vars(row) for row in rows]).removeprefix(b"[").removesuffix(b"]")


def _between_commas(members: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    for number, pieces in enumerate(members):
        if number:
            yield b","
        yield from pieces


def write_carried(file: BinaryIO, parts: Sequence[Carried]) -> None:
    """As one JSON object, {model: {table: [row, ...]}}. Every part has the same models and tables."""

    def of_table(model: str, table: str) -> list[bytes]:
        rows = ([part[model][table]] for part in parts if part[model][table])
        return [to_json(table), b":[", *_between_commas(rows), b"]"]

    def of_model(model: str) -> list[bytes]:
        return [to_json(model), b":{", *_between_commas(of_table(model, table) for table in parts[0][model]), b"}"]

    file.writelines([b"{", *_between_commas(map(of_model, parts[0])), b"}"])


def decode_carried(content: bytes, model: str, table: str | None) -> list[SourceRow]:
    return [SourceRow(**row) for row in from_json(content)[model][table or FITS]]
