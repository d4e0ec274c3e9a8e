"""Series that are ready to draw."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fitbook.arrays import Floats, Integers, Mask
from fitbook.expressions.nodes import Node

PANELS_FOR_ALL = 200  # with more groups than this, only fits that fail a check get diagnostic panels


@dataclass
class Dots:
    x: Floats
    y: Floats
    flagged: Mask
    notable: dict[int, str]  # by position: the dots that carry their row's number, or its well
    level: Integers | None = None
    bounds: Mask | None = None  # the rows whose response is only a bound
    rows: Integers | None = None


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
    identity: Line | None = None  # where two methods would agree


@dataclass
class Spread:
    """The rows behind one term's means. `dots.x` is the position of each row's level."""

    term: str
    dots: Dots
    partial: bool
    factors: dict[str, tuple[str, ...]]  # the levels of each, under its name in the formula
    labels: list[str]  # of the levels, or of their combinations
    medians: Floats | None = None  # with their lower and upper limits, as three rows, if they stand in for the means


@dataclass
class OwnLines:
    """Some levels of a grouping, each with its own line along a predictor or, if none varies within it, its mean."""

    grouping: tuple[str, ...]
    levels: int  # in all
    predictor: str
    kind: str
    categories: tuple[str, ...]  # what x counts, unless it is a number
    dots: Dots
    lines: list[Line]
    partial: bool


@dataclass
class EffectQuantiles:
    """One random effect's predicted values against normal quantiles."""

    grouping: tuple[str, ...]
    parts: tuple[Node, ...]
    points: Line
    band: Line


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
    own_lines: list[OwnLines] = field(default_factory=list)
    effect_quantiles: list[EffectQuantiles] = field(default_factory=list)
    differences: Dots | None = None  # of two methods, against their mean
    panels: Panels | None = None
    explanation: Explanation | None = None
    shown: int = 0  # how many rows are drawn
