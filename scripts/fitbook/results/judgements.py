"""What diagnose concludes about a model."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from math import nan
from typing import NamedTuple, Self

from fitbook.errors import Failure
from fitbook.models.family import CheckName


class Result(StrEnum):
    PASS = auto()
    WARN = auto()
    INFO = auto()
    SKIPPED = auto()


@dataclass
class Check:
    check: CheckName
    result: Result
    finding: str  # a sentence or, if it was skipped, the reason
    advice: str = ""
    statistic: float = nan
    p_value: float = nan
    term: str = ""
    found: bool = False  # whether it found a departure, be that a concern or allowed for

    @property
    def verdict(self) -> str:
        return f"Not checked: {self.finding}." if self.result is Result.SKIPPED else self.finding


class Severity(StrEnum):
    """Most serious first. Notes are for information, and do not count as warnings."""

    BAD = auto()
    WARN = auto()
    NOTE = auto()


@dataclass(frozen=True)
class Concern:
    subject: str  # the check, flag or stage that raised it
    evidence: str
    advice: str = ""
    severity: Severity = Severity.WARN
    in_general: str = ""  # the evidence without this group's own numbers, so that groups can share one warning

    @property
    def text(self) -> str:
        return f"{self.evidence} {self.advice}".strip()

    def about(self, owner: str) -> Self:
        return replace(self, evidence=f"{owner}: {self.evidence}")


@dataclass
class Outlier:
    row: int
    method: str
    statistic: float
    threshold: float
    well: str = ""


class ChangeKind(StrEnum):
    SIGN = "it reverses the sign of {}"
    GAINED = "it makes {} significant"
    LOST = "it takes away the significance of {}"
    INTERVAL = "it moves the estimate outside its first interval for {}"
    SUPPORT = "it changes whether the data determine {}"


class Change(NamedTuple):
    """What the refit does to the conclusion about one term or coefficient."""

    term: str
    kind: ChangeKind


class State(StrEnum):
    """Worst first."""

    FAILED = auto()
    REJECTED = auto()
    OK = auto()


@dataclass
class Status:
    status: State = State.OK
    message: str = ""
    failure: Failure | None = None
    group: str = ""
    model: str = ""

    @classmethod
    def failed(cls, failure: Failure, group: str = "", model: str = "") -> Self:
        return cls(State.FAILED, failure.message, failure, group, model)

    @property
    def severity(self) -> int:
        return list(State).index(self.status)


def worst(statuses: list[Status]) -> State:
    return min({status.status for status in statuses}, key=list(State).index)
