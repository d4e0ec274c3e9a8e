"""The statements that make up a model's summary. diagnose chooses them, and render puts each into words."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fitbook.expressions.nodes import Node
from fitbook.results.control import ControlChart
from fitbook.results.equivalence import Equivalence
from fitbook.results.estimates import Coefficient, Contrast, Estimate, Mean, Prediction, Quantity, Slope
from fitbook.results.judgements import Check
from fitbook.results.measures import TermTest
from fitbook.results.sources import Repeats, SourcesUsed
from fitbook.results.variances import Variance


class KeyEstimate(NamedTuple):
    """What a reader would compare across groups or datasets."""

    label: str
    value: Estimate
    is_dose: bool


class CoursePoint(NamedTuple):
    x: float
    y: Estimate  # on the data's own scale


class Course(NamedTuple):
    """The fit along one predictor, across the data."""

    predictor: str
    first: CoursePoint
    last: CoursePoint
    turns: list[CoursePoint]  # the peaks and troughs that the data support


@dataclass
class NoDoseEffect:
    level: Estimate  # at which the response is flat
    test: TermTest


@dataclass
class DoseResponse:
    falls: bool
    plateaus: list[Coefficient]  # at zero dose and at high doses, if the data support both
    turn: Quantity | None  # the dose up to which it first goes the other way


@dataclass
class SeveralCurves:
    same_curve: Check
    differing: list[str]  # the parameters that the levels cannot share


@dataclass
class Dose:
    key: KeyEstimate


@dataclass
class Potency:
    ratio: Quantity
    reference: str


@dataclass
class CurveParameters:
    coefficients: list[Coefficient]
    course: Course | None
    flat: TermTest | None  # the test that it is no better than a flat line, if so


@dataclass
class StandardCurve:
    pass


@dataclass
class ConstantResponse:
    value: float


@dataclass
class Level:
    """Of a model with no predictor."""

    value: Estimate  # on the data's own scale


@dataclass
class Untested:
    pass


@dataclass
class Separated:
    """The predictors together tell the outcomes apart without error, so no one of them has an estimate."""

    test: TermTest


@dataclass
class ThroughOrigin:
    test: TermTest


@dataclass
class Effect:
    """Of a term that no other contains."""

    test: TermTest
    clear: bool


@dataclass
class LinearEffect(Effect):
    variable: Node
    slope: Estimate
    course: Course | None  # where the slope is not on the data's own scale
    beside_offset: bool  # the predictor is in an offset too, so the slope is only the rest of its effect


@dataclass
class CurvedEffect(Effect):
    course: Course


@dataclass
class GroupEffect(Effect):
    means: dict[str, Mean]  # those that are defined, lowest first
    contrasts: list[Contrast] = field(default_factory=list)
    differing: list[Contrast] = field(default_factory=list)  # the clear ones, most telling first
    control: str = ""  # if the levels are compared with it alone
    welch: Check | None = None  # if it takes the place of the F test


@dataclass
class Interaction(Effect):
    varied: str  # the variable whose effect is given
    others: list[str]  # within these
    nested: bool  # the model has no common effect of it, so the test is of any effect at all
    slopes: list[Slope] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    converse: list[Contrast] = field(default_factory=list)  # the other factor's effect


@dataclass
class Unclear:
    """Further terms with no clear effect."""

    tests: list[TermTest]


@dataclass
class Overall:
    adjusted: bool  # whether each effect is adjusted for others


@dataclass
class Predicted:
    predictions: list[Prediction]


@dataclass
class Derived:
    quantities: list[Quantity]


@dataclass
class Components:
    variances: list[Variance]


@dataclass
class Precision:
    """Repeatability, then intermediate precision."""

    sds: list[Quantity]
    cvs: list[Quantity]  # if they have a meaning


@dataclass
class SerialCorrelation:
    phi: Quantity


@dataclass
class Bounds:
    rows: int


@dataclass
class RankedGroups:
    test: TermTest
    clear: bool
    medians: list[Quantity]  # lowest first
    pairs: int
    differing: list[Contrast]  # most telling first


@dataclass
class Agreement:
    intercept: Coefficient
    slope: Coefficient
    constant: bool | None  # whether there is a clear bias of this kind; None if there is no interval to tell by
    proportional: bool | None
    bias: Estimate  # these three are ratios for a logged response
    low: Estimate
    high: Estimate


OfDesign = Components | Precision | SerialCorrelation | Bounds | RankedGroups | Agreement
Statement = (
    NoDoseEffect
    | DoseResponse
    | SeveralCurves
    | Dose
    | Potency
    | Equivalence
    | ControlChart
    | Repeats
    | SourcesUsed
    | CurveParameters
    | StandardCurve
    | ConstantResponse
    | Level
    | Untested
    | Separated
    | ThroughOrigin
    | Effect
    | Unclear
    | Overall
    | Predicted
    | Derived
    | OfDesign
)
