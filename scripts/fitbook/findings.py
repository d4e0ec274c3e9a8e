"""What passes from diagnose to render: the tidy tables' rows, and series that are ready to draw."""

from __future__ import annotations

from dataclasses import dataclass, field

from fitbook.arrays import Floats, Integers, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import Failure
from fitbook.expressions.nodes import Node
from fitbook.tables import Row, Tables


def failed_status(failure: Failure) -> Row:
    return {"status": "failed", "message": failure.message, "failure": failure}


@dataclass
class Dots:
    x: Floats
    y: Floats
    rows: Integers
    flagged: Mask
    notable: Integers  # positions of the dots that carry their row number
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


@dataclass
class Lesson:
    """The series behind `explain: true`."""

    histograms: dict[str, tuple[Floats, Floats]]  # x, y or residuals: bin edges and counts
    f_density: Line | None
    f_critical: float
    line: dict[str, float] | None  # a straight line's means, slope and sums, from which any other line's RSS follows


@dataclass
class Series:
    trends: list[Trend] = field(default_factory=list)
    spreads: list[Spread] = field(default_factory=list)
    panels: Panels | None = None
    lesson: Lesson | None = None
    shown: int = 0  # how many rows are drawn


@dataclass
class ModelFindings:
    name: str
    spec: ModelSpec
    tables: Tables = field(default_factory=dict)
    observations: dict[str, dict[str, Floats]] = field(default_factory=dict)
    primary: str = "all"
    equations: dict[str, Node] = field(default_factory=dict)  # right-hand sides, by fit
    term_parts: dict[str, tuple[Node, ...]] = field(default_factory=dict)  # what each coefficient multiplies
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # of the numeric predictors
    kinds: dict[str, str] = field(default_factory=dict)  # of the same: number, date, datetime or time
    changes: list[tuple[str, str]] = field(default_factory=list)  # after the refit: a term, and how it changed
    notes: list[str] = field(default_factory=list)
    series: Series | None = None

    @property
    def status(self) -> Row:
        return self.tables["status"][0]

    @property
    def failed(self) -> bool:
        return self.status["status"] == "failed"

    @property
    def passed_over(self) -> bool:
        """Whether this is a degree of a scan other than the recommended one."""
        return any(not row["recommended"] for row in self.tables.get("scans", []))

    def rows(self, table: str, fit: str | None = None) -> list[Row]:
        """A table's rows for one fit, by default the headline one."""
        return [row for row in self.tables.get(table, []) if row.get("fit") in (None, fit or self.primary)]

    def measures(self, fit: str | None = None) -> Row:
        return self.rows("models", fit)[0]


@dataclass
class GroupFindings:
    name: str
    models: list[ModelFindings] = field(default_factory=list)
    tables: Tables = field(default_factory=dict)  # rows that belong to no model
    scatter: dict[str, Floats] = field(default_factory=dict)  # the correlated columns

    def statuses(self) -> list[Row]:
        rows = [{"model": model.name} | model.status for model in self.models] + self.tables.get("status", [])
        return [{"group": self.name} | row for row in rows]
