"""The statements that make up a model's summary. diagnose chooses them, and render puts each into words."""

from dataclasses import dataclass
from typing import NamedTuple

from fitbook.results.estimates import Coefficient, Estimate, Mean, Quantity
from fitbook.results.judgements import Check
from fitbook.results.measures import TermTest


class KeyEstimate(NamedTuple):
    """What a reader would compare across groups or datasets."""

    label: str
    value: Estimate
    is_dose: bool


@dataclass
class NoDoseEffect:
    pass


@dataclass
class DoseResponse:
    falls: bool
    turn: Quantity | None  # the dose up to which it first goes the other way


@dataclass
class SeveralCurves:
    pass


@dataclass
class Dose:
    key: KeyEstimate


@dataclass
class Potency:
    ratio: Quantity
    reference: str


@dataclass
class Parameters:
    coefficients: list[Coefficient]


@dataclass
class ConstantResponse:
    pass


@dataclass
class Level:
    """Of a model with no predictor."""

    coefficient: Coefficient


@dataclass
class Slope:
    coefficient: Coefficient
    clear: bool


@dataclass
class Untested:
    pass


@dataclass
class ThroughOrigin:
    pass


@dataclass
class GroupDifference:
    term: str
    clear: bool
    highest: Mean
    lowest: Mean
    welch: Check | None  # if it takes the place of the F test


@dataclass
class Relation:
    clear: bool


@dataclass
class Effects:
    tests: list[TermTest]
    clear: bool


@dataclass
class Finding:
    check: Check


Statement = (
    NoDoseEffect
    | DoseResponse
    | SeveralCurves
    | Dose
    | Potency
    | Parameters
    | ConstantResponse
    | Level
    | Slope
    | Untested
    | ThroughOrigin
    | GroupDifference
    | Relation
    | Effects
    | Finding
)
