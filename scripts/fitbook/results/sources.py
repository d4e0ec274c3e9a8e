"""What a model made of the results that it read with `from`."""

from dataclasses import dataclass, field
from math import nan

from fitbook.expressions.nodes import Node
from fitbook.results.estimates import Estimate


@dataclass
class SourcesUsed:
    used: int
    total: int
    left_out: dict[str, list[str]]  # the sources' names, under each reason in words


@dataclass
class Repeat:
    row: int
    source: str
    value: float  # on the data's own scale; NaN if it has none
    flagged: bool = False  # as an outlier


@dataclass
class Repeats:
    """A model with no predictor: each row is a repeat of one measurement."""

    subject: Node
    is_geometric: bool
    sources: SourcesUsed
    repeats: list[Repeat] = field(default_factory=list)
    mean: Estimate | None = None  # none with fewer than two usable repeats
    lowest: float = nan
    highest: float = nan
    fold_spread: float = nan
    are_few: bool = False  # too few for checks and their panels to show anything
