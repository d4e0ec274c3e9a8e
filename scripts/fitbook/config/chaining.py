"""The keys that tie datasets together: `from`, and `acknowledged`. docs/chains.md explains them."""

from typing import Annotated, Literal

from pydantic import Field

from fitbook.config.base import Names, Spec

# The keys that say how to read a file. A dataset with `from` has none.
FILE_KEYS = frozenset(
    {"path", "sheet", "encoding", "delimiter", "decimal", "header", "last_line", "missing", "above", "below"}
    | {"plate", "time_unit", "wide", "name_parts", "layout", "controls"}
)


class Sources(Spec):
    datasets: Annotated[Names, Field(min_length=1)]
    """Names of other datasets, which may have wildcards."""
    model: Annotated[str, Field(min_length=1)]
    """Their model whose results are the data."""
    table: Literal["unknowns"] | None = None
    """unknowns gives a row for each sample, and not for each fit."""


class Acknowledgement(Spec):
    dataset: Annotated[str, Field(min_length=1)]
    reason: Annotated[str, Field(min_length=1)]
    """Shown in the index. Changing it renews the acknowledgement, for the input as it is then."""
