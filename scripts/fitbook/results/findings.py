"""All that is known of a fit, a model and a group."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fitbook.arrays import Floats, Integers
from fitbook.config.model import ModelSpec
from fitbook.expressions.equation import Equation
from fitbook.expressions.nodes import Node
from fitbook.load.well_names import WellNames, name_rows
from fitbook.models.distributions import Distribution, Normal
from fitbook.models.family import Family
from fitbook.models.links import Identity, Link
from fitbook.prepare.source_rows import SourceRow
from fitbook.results.accounts import Ledger
from fitbook.results.answers import KeyEstimate, Statement
from fitbook.results.control import ControlChart, Signal
from fitbook.results.equivalence import Equivalence
from fitbook.results.estimates import (
    INTERCEPT,
    Coefficient,
    Contrast,
    Correlation,
    Flag,
    Mean,
    Prediction,
    Quantity,
    ResponseScale,
    Role,
    Slope,
    Standard,
    Unknown,
)
from fitbook.results.judgements import Change, Check, Concern, Outlier, Result, Severity, State, Status
from fitbook.results.measures import Comparison, Measures, ScanStep, TermTest
from fitbook.results.series import Series
from fitbook.results.sources import Repeats
from fitbook.results.variances import Variance


class Observations(NamedTuple):
    """The columns of that table."""

    row: Integers
    fitted: Floats
    residual: Floats
    leverage: Floats
    std_residual: Floats
    student_residual: Floats
    cooks_d: Floats
    well: NDArray[np.object_]  # None where a row has none


@dataclass
class FitFindings:
    measures: Measures
    coefficients: list[Coefficient]
    observations: Observations
    equation: Equation
    quantities: list[Quantity] = field(default_factory=list)
    equivalences: list[Equivalence] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    anova: list[TermTest] = field(default_factory=list)
    means: list[Mean] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    slopes: list[Slope] = field(default_factory=list)
    variances: list[Variance] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    unknowns: list[Unknown] = field(default_factory=list)
    standards: list[Standard] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def of_role(self, *roles: Role) -> list[Quantity]:
        return [quantity for quantity in self.quantities if quantity.role in roles]

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if check.result is Result.WARN]

    @property
    def flat_levels(self) -> set[str]:
        """The levels of compare_by in which the dose has no effect; "" stands for a single curve."""
        return {each.term.partition(":")[2] for each in self.coefficients if each.flag is Flag.NO_EFFECT}


@dataclass
class ModelFindings:
    name: str
    spec: ModelSpec
    family: Family
    status: Status
    ledger: Ledger
    scale: ResponseScale
    fits: dict[str, FitFindings] = field(default_factory=dict)  # all, and perhaps refit; none if it failed
    primary: str = "all"
    link: Link = field(default_factory=Identity)
    distribution: Distribution = field(default_factory=Normal)
    term_parts: dict[str, tuple[Node, ...]] = field(default_factory=dict)  # what each coefficient multiplies
    kinds: dict[str, str] = field(default_factory=dict)  # of the numeric predictors: number, date, datetime or time
    is_exact: bool = False
    of_doses: bool = True  # whether its LD values mean anything
    has_rules: bool = False
    success: str = ""  # the level that a proportion counts
    exposure: Node | None = None  # for each unit of which rates are given
    held: dict[str, float] = field(default_factory=dict)  # the covariates' means, at which adjusted means are taken
    unread: list[Unknown] = field(default_factory=list)  # the samples of a model that failed
    wells: WellNames | None = None
    outliers: list[Outlier] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    lost_levels: list[str] = field(default_factory=list)  # in words: those whose rows are all flagged
    rebased: set[str] = field(default_factory=set)  # coefficients that mean something else in the refit
    comparison: Comparison | None = None
    scan: ScanStep | None = None
    chart: ControlChart | None = None
    repeats: Repeats | None = None
    key_estimates: list[KeyEstimate] = field(default_factory=list)
    own_results: list[KeyEstimate] = field(default_factory=list)  # where those are not the coefficients or doses
    answer: list[Statement] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)
    series: Series | None = None

    @property
    def headline(self) -> FitFindings:
        return self.fits[self.primary]

    def name_rows(self, rows: list[int], most: int) -> str:
        return name_rows(rows, self.wells, most)

    @property
    def flagged_rows(self) -> list[int]:
        """The outliers, and the readings of samples that have no usable result or fail as QC samples."""
        doubted = (unknown for unknown in self.unknowns if unknown.own_flag or unknown.passed is False)
        in_this_file = self.spec.unknowns and self.spec.unknowns.in_same_file
        rows = [row for unknown in doubted for row in unknown.row_numbers] if in_this_file else []
        return [outlier.row for outlier in self.outliers] + rows

    @property
    def unknowns(self) -> list[Unknown]:
        return self.unread if self.failed else self.headline.unknowns

    @property
    def failed(self) -> bool:
        """Whether it has no fit. With too few repeats for a mean, its status is ok all the same."""
        return not self.fits

    @property
    def passed_over(self) -> bool:
        """Whether this is a degree of a scan other than the recommended one."""
        return self.scan is not None and not self.scan.recommended

    @property
    def warnings(self) -> list[Concern]:
        return [concern for concern in self.concerns if concern.severity is Severity.WARN]

    @property
    def needs_attention(self) -> bool:
        """In a screen, that a compound does nothing is a result like any other."""
        return self.status.status is not State.OK or any(each.subject != Flag.NO_EFFECT for each in self.warnings)

    @property
    def through_origin(self) -> bool:
        return bool(self.term_parts) and INTERCEPT not in self.term_parts


class Ranking(NamedTuple):
    """The models of one response, best first."""

    response: str
    models: list[tuple[str, Comparison]]
    close: list[str]  # those that fit about as well as the first


@dataclass
class GroupFindings:
    name: str
    models: list[ModelFindings] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)  # of the `by` columns
    leading: list[ModelFindings] = field(default_factory=list)  # those that the summary speaks of
    sources: dict[int, SourceRow] = field(default_factory=dict)  # with `from`, by row
    rankings: list[Ranking] = field(default_factory=list)
    correlations: list[Correlation] = field(default_factory=list)
    strongest: Correlation | None = None
    scatter: dict[str, Floats] = field(default_factory=dict)  # the correlated columns
    status: Status | None = None  # of the correlations, if they failed or stand alone
    ledger: Ledger | None = None  # likewise

    def statuses(self) -> list[Status]:
        return [model.status for model in self.models] + ([self.status] if self.status else [])

    def ledgers(self) -> list[Ledger]:
        return [model.ledger for model in self.models] + ([self.ledger] if self.ledger else [])
