"""Series that are ready to draw."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fitbook.arrays import Floats, Integers, Mask


@dataclass
class Dots:
    x: Floats
    y: Floats
    flagged: Mask
    notable: dict[int, str]  # by position: the dots that carry their row's number, or its well
    level: Integers | None = None


@dataclass
class Line:
    x: Floats
    y: Floats
    confidence: tuple[Floats, Floats] | None = None
    prediction: tuple[Floats, Floats] | None = None


@dataclass
class Trend:
    """The data and the fit along one numeric predictor."""

    predictor: str
    kind: str
    dots: Dots
    lines: dict[str, list[Line]]  # by fit, one for each level
    factor: str = ""
    levels: tuple[str, ...] = ()
    logarithmic: bool = False
    partial: bool = False  # partial residuals, with the other predictors at their means


@dataclass
class Spread:
    """The rows behind one term's means. `dots.x` is the position of each row's level."""

    term: str
    dots: Dots
    partial: bool
    factors: dict[str, tuple[str, ...]]  # the levels of each, under its name in the formula


@dataclass
class Panels:
    residuals: Dots
    residual_trend: Line | None
    quantiles: Dots
    quantile_band: Line
    spread: Dots
    spread_trend: Line | None
    leverage: Dots
    cook_contours: dict[float, Line]
    density_grid: Floats
    densities: Floats  # the observed one first, then the simulated ones


class LineSums(NamedTuple):
    """A straight line's means, slope and sums, from which any other line's RSS follows."""

    x: float
    y: float
    slope: float
    n: int
    sxx: float
    rss: float


@dataclass
class Explanation:
    """The series behind `explain: true`."""

    histograms: dict[str, tuple[Floats, Floats]]  # x, y or residuals: bin edges and counts
    f_density: Line | None
    f_critical: float
    line: LineSums | None
    least_squares: bool  # whether the fit minimises the plain squares that a figure can draw


@dataclass
class Series:
    trends: list[Trend] = field(default_factory=list)
    spreads: list[Spread] = field(default_factory=list)
    panels: Panels | None = None
    explanation: Explanation | None = None
    shown: int = 0  # how many rows are drawn
