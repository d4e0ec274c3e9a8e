"""Numbers with their uncertainty, and with the flag that says whether the data support them."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from math import nan

from fitbook.expressions.nodes import Node

INTERCEPT = "(Intercept)"


class Flag(StrEnum):
    NONE = ""
    ALIASED = auto()
    AT_BOUND = auto()
    NO_EFFECT = auto()
    OFF_CURVE = auto()
    EXTRAPOLATED = auto()
    POORLY_DETERMINED = auto()
    MISSING = auto()
    OUT_OF_TOLERANCE = auto()


class Side(StrEnum):
    NONE = ""
    BELOW = auto()
    ABOVE = auto()


@dataclass(kw_only=True)
class Estimate:
    estimate: float = nan
    std_error: float = nan
    statistic: float = nan
    p_value: float = nan
    conf_low: float = nan
    conf_high: float = nan
    unit_of: Node | None = None  # the expression whose unit it has
    flag: Flag = Flag.NONE
    side: Side = Side.NONE  # of a range that it lies outside
    bound: float = nan  # that range's end

    @property
    def printable(self) -> bool:
        """Whether a report may show the number."""
        return self.flag in (Flag.NONE, Flag.AT_BOUND)

    def withhold(self, flag: Flag) -> None:
        """Not even the tables keep a number that means nothing."""
        self.flag = flag
        self.estimate = self.std_error = self.statistic = self.p_value = self.conf_low = self.conf_high = nan


@dataclass
class Coefficient(Estimate):
    term: str


class Role(Enum):
    """What kind of quantity it is."""

    EFFECTIVE_DOSE = auto()
    DOSE_AT_RESPONSE = auto()
    LETHAL_DOSE = auto()
    LANDMARK = auto()  # another dose on the curve, such as its peak
    POTENCY = auto()
    PARALLEL_POTENCY = auto()
    RATIO = auto()  # exp() of a coefficient
    DETECTION_LIMIT = auto()
    QUANTIFIABLE_LIMIT = auto()
    AUXILIARY = auto()  # a parameter of the distribution


@dataclass
class Quantity(Estimate):
    role: Role
    name: str
    level: str = ""  # of compare_by
    term: str = ""  # the coefficient that it comes from
    size: float = nan  # a dose's percentage or response
    method: str = ""  # of the interval

    @property
    def quantity(self) -> str:
        owner = self.level or self.term
        return f"{self.name}:{owner}" if owner else self.name


@dataclass
class Mean(Estimate):
    term: str
    level: str
    n: int
    letters: str = ""


@dataclass
class Contrast(Estimate):
    term: str
    first: str
    second: str
    method: str

    @property
    def contrast(self) -> str:
        return f"{self.first} - {self.second}"


@dataclass
class Prediction(Estimate):
    point: int
    values: dict[str, str] = field(default_factory=dict)  # of the predictors, as typed
    pred_low: float = nan
    pred_high: float = nan

    @property
    def at(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values.items())


@dataclass
class Unknown(Estimate):
    point: int
    sample: str
    replicates: int
    response: float
    dilution: float
    rows: str
    outside_range: bool = False  # the quantifiable one

    @property
    def name(self) -> str:
        return self.sample or str(self.point)


@dataclass
class Standard(Estimate):
    nominal: float
    replicates: int
    recovery: float = nan
    cv: float = nan


@dataclass
class Correlation(Estimate):
    x: str
    y: str
    method: str
    n: int
    covariance: float = nan
