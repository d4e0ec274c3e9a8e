"""What became of every row."""

from dataclasses import dataclass, field
from enum import StrEnum, auto


class Reason(StrEnum):
    EXCLUDED = auto()
    MISSING = auto()
    BEYOND_RANGE = auto()  # the ledger counts these among the missing
    SOURCE_FLAGGED = auto()  # and these three
    SOURCE_REJECTED = auto()
    SOURCE_FAILED = auto()
    UNKNOWNS = auto()
    ZERO_WEIGHT = auto()
    REMOVED = auto()


@dataclass
class Dropped:
    row: int
    reason: Reason
    detail: str = ""
    well: str = ""


@dataclass
class Ledger:
    """read = filtered + excluded + missing + unknowns + zero_weight + removed + used."""

    read: int
    filtered: int
    excluded: int
    missing: int
    unknowns: int
    zero_weight: int
    flagged: int
    removed: int
    used: int | None  # none if the model failed
    dropped: list[Dropped] = field(default_factory=list)
    group: str = ""
    model: str = ""

    def rows(self, reason: Reason) -> list[int]:
        return [dropped.row for dropped in self.dropped if dropped.reason is reason]
