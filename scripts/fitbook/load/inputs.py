"""A dataset's own data, which can be read as a table or searched for wells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.load.files import read_table
from fitbook.load.other_shapes import advice_on_shape
from fitbook.load.plates.scan import Contents, scan
from fitbook.load.source import Source
from fitbook.load.table import Request, Table


class Input(Protocol):
    @property
    def source(self) -> Source | None: ...

    @property
    def contents(self) -> Contents: ...

    def table(self, request: Request) -> Table: ...


@dataclass
class FileInput:
    source: Source
    spec: DatasetSpec

    @cached_property
    def contents(self) -> Contents:
        return scan(self.source, self.spec)

    def table(self, request: Request) -> Table:
        try:
            return read_table(self.source, self.spec, request)
        except DataError as error:
            if self.spec.wide or "wide:" in str(error):
                raise
            raise type(error)(f"{error}{advice_on_shape(self.source, self.spec)}", error.hint) from None
