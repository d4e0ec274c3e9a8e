"""Numbers with their uncertainty, and with the flag that says whether the data support them."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from math import inf, isfinite, nan

from fitbook.arrays import Floats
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
    UNBOUNDED = auto()
    NO_SCATTER = auto()
    NOT_EQUIVALENT = auto()
    BELOW_LLOQ = auto()
    ABOVE_ULOQ = auto()
    HIGH_CV = auto()
    REJECTED = auto()
    FAILED = auto()


class Side(StrEnum):
    NONE = ""
    BELOW = auto()
    ABOVE = auto()


@dataclass(frozen=True)
class ResponseScale:
    """How the model's scale relates to the data's own."""

    subject: Node  # what the data's own scale measures
    transformed: bool = False
    log_unit: float | None = None  # a difference times this is the logarithm of a ratio
    reverses: bool = False  # more on the one is less on the other, as with 1 / y


@dataclass(kw_only=True)
class Estimate:
    estimate: float = nan
    std_error: float = nan
    statistic: float = nan
    p_value: float = nan
    conf_low: float = nan
    conf_high: float = nan
    df: float = nan
    p_adjusted: float = nan  # over the groups of `by`
    back: "Estimate | None" = None  # on the data's own scale or, for a difference of logarithms, as a ratio
    gradient: Floats | None = field(default=None, repr=False, compare=False)  # by the fit's parameters
    runs_off: bool = False  # its best value is infinite
    unit_of: Node | None = None  # the expression whose unit it has
    flag: Flag = Flag.NONE
    side: Side = Side.NONE  # of a range that it lies outside
    bound: float = nan  # that range's end

    @property
    def printable(self) -> bool:
        """Whether a report may show the number."""
        return self.flag in (Flag.NONE, Flag.AT_BOUND, Flag.UNBOUNDED, Flag.NO_SCATTER)

    @property
    def at_most(self) -> float:
        """Of a value that is not determined: the limit that the data do set, or NaN."""
        if self.side is Side.BELOW:
            return self.bound
        only_limit = self.flag is Flag.POORLY_DETERMINED and self.conf_low in (0, -inf) and isfinite(self.conf_high)
        return self.conf_high if only_limit else nan

    @property
    def at_least(self) -> float:
        if self.side is Side.ABOVE:
            return self.bound
        only_limit = self.flag is Flag.POORLY_DETERMINED and self.conf_high == inf and self.conf_low not in (0, -inf)
        return self.conf_low if only_limit else nan

    @property
    def own(self) -> "Estimate":
        """On the data's own scale."""
        return self.back or self

    @property
    def back_estimate(self) -> float:
        return self.back.estimate if self.back else nan

    @property
    def back_low(self) -> float:
        return self.back.conf_low if self.back else nan

    @property
    def back_high(self) -> float:
        return self.back.conf_high if self.back else nan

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
    HILL_SLOPE = auto()
    POTENCY = auto()
    PARALLEL_POTENCY = auto()
    PARAMETER_RATIO = auto()  # of one curve to the reference
    OF_REPEATS = auto()
    CONTROL_LIMIT = auto()
    RATIO = auto()  # exp() of a coefficient
    DETECTION_LIMIT = auto()
    QUANTIFIABLE_LIMIT = auto()
    DERIVED = auto()
    MEDIAN = auto()
    PRECISION = auto()  # an SD
    PRECISION_CV = auto()
    AGREEMENT = auto()  # the bias between two methods, or a limit of their agreement
    CORRELATION = auto()  # of neighbouring rows' errors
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
    per: str = ""  # the exposure, for one unit of which a rate is given


@dataclass
class Contrast(Estimate):
    term: str
    first: str
    second: str
    method: str
    within: str = ""  # for a simple effect: the level of the other factor

    @property
    def contrast(self) -> str:
        return f"{self.first} - {self.second}"


@dataclass
class Slope(Estimate):
    term: str  # x | g
    level: str


@dataclass
class Prediction(Estimate):
    point: int
    values: dict[str, str] = field(default_factory=dict)  # of the predictors, as typed
    pred_low: float = nan
    pred_high: float = nan
    back_prediction: tuple[float, float] = (nan, nan)

    @property
    def printable(self) -> bool:
        """It was asked for, so it is printed even where it is marked as extrapolated."""
        return True

    @property
    def at(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values.items())


@dataclass
class Unknown(Estimate):
    point: int
    sample: str
    replicates: int
    response: float = nan
    dilution: float = 1.0
    undiluted: float = nan  # what the well itself read
    cv: float = nan
    nominal: float = nan  # of a QC sample
    recovery: float = nan
    passed: bool | None = None  # of a QC sample
    toward: Side = Side.NONE  # the nearer end of the standards
    own_flag: Flag = Flag.NONE  # as it was before its plate was rejected
    beyond_range: bool = False  # a replicate was too high or too low for the instrument
    wells: str = ""
    row_numbers: list[int] = field(default_factory=list)

    @property
    def rows(self) -> str:
        return " ".join(map(str, self.row_numbers))

    @property
    def name(self) -> str:
        return self.sample or str(self.point)


@dataclass
class Standard(Estimate):
    nominal: float
    replicates: int
    judged: bool = False  # a blank has no recovery
    recovery: float = nan
    cv: float = nan


@dataclass
class Correlation(Estimate):
    x: str
    y: str
    method: str
    n: int
    covariance: float = nan
