"""What a family declares. Nothing is valid for it unless it says so."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from fitbook.config.model import ModelSpec
from fitbook.models.reweighting import reweighted, with_sound_weights
from fitbook.stacks import attempt, succeeded

if TYPE_CHECKING:
    from fitbook.arrays import Floats
    from fitbook.load.frame import Frame
    from fitbook.models.fit import Fit, Model
    from fitbook.models.sample import Observed, Sample
    from fitbook.numerics.cells import FRatio
    from fitbook.numerics.gls import Unexplained


class AnalysisName(StrEnum):
    """What infer can compute. Each says what it needs of the fit."""

    CONTROL_RULES = auto()  # a centre and an SD: Westgard's rules, in place of all that a regression has
    TERMS = auto()  # a Design: the overall test, ANOVA, means and contrasts
    CURVE = auto()  # a Curve: the test against a flat line, profile limits, and the tests of compare_by
    EFFECTIVE_DOSES = auto()  # a Curve of a DoseShape: ED values and potencies
    LETHAL_DOSES = auto()  # a proportion: the predictor's values at which it reaches given shares
    VARIANCES = auto()  # a MixedFit: variance components, precision, and each level's own line
    RANKS = auto()  # a Design of one factor: Kruskal and Wallis's test and Dunn's, in place of F and Tukey's
    AGREEMENT = auto()  # a MethodFit: bias and limits of agreement
    RANKING = auto()  # a deviance or a likelihood: comparison with rival models


class CheckName(StrEnum):
    RUNS = auto()
    LACK_OF_FIT = auto()
    RESET = auto()
    SHAPIRO_WILK = auto()
    BREUSCH_PAGAN = auto()
    LEVENE = auto()
    WELCH = auto()
    DURBIN_WATSON = auto()
    DISPERSION = auto()
    EQUAL_SLOPES = auto()
    RANDOM_SLOPES = auto()
    CUSUM = auto()
    KRUSKAL_WALLIS = auto()
    HC3_ROWS = auto()
    VIF = auto()
    LEVERAGE = auto()
    COOKS_DISTANCE = auto()
    SAME_CURVE = auto()
    SHARED_PARAMETER = auto()
    PARALLELISM = auto()


@dataclass(frozen=True)
class Words:
    """How a report speaks of the family."""

    model: str | Callable[[ModelSpec], str]  # after "We fitted"
    method: str  # after "by"
    other_shape: str  # the advice where the shape is wrong
    other_errors: str  # the advice where the residuals are not normal
    overdispersed: str = "Set errors: quasi."  # the advice where counts vary too much
    other_scatter: str = ""  # the advice where the scatter is not constant, if the usual options are closed
    # The advice where neighbouring rows are alike.
    other_order: str = (
        "If the file is sorted by a predictor, check the shape; otherwise add the run order or batch to the model."
    )
    intervals: str = ""  # a sentence on how they are found, if they are not t intervals
    term: str = "Term"  # heads the table of estimates
    estimates_note: str = ""
    response_prefix: str = ""  # before the response's label
    names: Mapping[str, str] = field(default_factory=dict)  # of its parameters and its own quantities


@dataclass(frozen=True)
class Family:
    """Its functions are plain or partial ones, since it travels between processes with its results."""

    name: str
    words: Words
    options: frozenset[str]  # the model keys that it takes, besides those that every family does
    check_model: Callable[[ModelSpec], None]  # raises ValueError for a formula or options that it cannot take
    read_response: Callable[[ModelSpec, Frame, Floats], Observed]
    build_model: Callable[[Sample], Model]  # without fitting, so that `fitbook check` finds what is wrong with the rows
    # For each sample, with its weights as they are: its fit, or its error.
    solve_all: Callable[[Sequence[Sample]], Sequence[Fit[Any] | Exception]]
    analyses: frozenset[AnalysisName]
    checks: tuple[CheckName, ...]  # in the order of the table
    skipped_checks: Mapping[CheckName, str] = field(default_factory=dict)  # among those, with the reason
    errors: tuple[str, ...] = ("classical",)
    contrasts: tuple[str, ...] = ("tukey", "dunnett", "games_howell", "none")
    outlier_rules: tuple[str, ...] = ("stepwise", "studentized", "chauvenet")
    defaults: Mapping[str, Any] = field(default_factory=dict)  # keys that `fitbook fit` fills in
    fitted_weights: bool = False  # whether `weights` may use `fitted`
    tests_parameters: bool = True  # whether a parameter's distance from zero is a finding
    # Twice the log-likelihood lost when a Design is restricted to these columns. Without it, tests use sums of squares.
    likelihood_ratio: Callable[[Any, Floats], float] | None = None
    sums_of_squares: bool = True  # whether the residuals are independent and exact, as R² and plain F tests need
    # What is unexplained once some rows are left out. Without it, screening works on the linearised fit.
    without: Callable[[Any, list[int]], Unexplained] | None = None
    # The test of further weighted columns, where rows are correlated.
    extension: Callable[[Any, Floats], FRatio] | None = None

    def fit_all(self, samples: Sequence[Sample]) -> list[Fit[Any] | Exception]:
        """One model on many groups. A sample that cannot be fitted gives its error, and stops no other."""
        if not samples:
            return []
        fits = reweighted(samples) if samples[0].spec.weighs_by_fit else self.solve_all(samples)
        return [fit if isinstance(fit, Exception) else attempt(with_sound_weights, fit) for fit in fits]

    def fit(self, sample: Sample) -> Fit[Any]:
        return succeeded(self.fit_all([sample])[0])


def one_by_one(solve: Callable[[Sample], Fit[Any]], samples: Sequence[Sample]) -> list[Fit[Any] | Exception]:
    """`solve_all` for a family whose solver takes one sample."""
    return [attempt(solve, sample) for sample in samples]


class Variant(NamedTuple):
    """A family that takes another's place for the models whose formula or options call for it."""

    of: str
    applies: Callable[[ModelSpec], bool]
    family: Family
