"""How well a model fits: on its own, term by term, and beside its rivals."""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

ALPHA = 0.05  # the level of every test
RESIDUALS = "Residuals"


class Significance(NamedTuple):
    """F where the scale is estimated, and chi-squared where it is known."""

    statistic: float = nan
    p_value: float = nan

    @property
    def suspicious(self) -> bool:
        return bool(self.p_value < ALPHA)


class Criteria(NamedTuple):
    log_lik: float
    aic: float
    aicc: float
    bic: float


@dataclass
class Measures:
    """A row of the models table."""

    n: int
    df_residual: int
    deviance: float
    log_lik: float
    aic: float
    aicc: float
    bic: float
    residual_min: float
    residual_q1: float
    residual_median: float
    residual_q3: float
    residual_max: float
    df_model: int = 0
    df_denominator: float = nan  # of the overall test; infinite for chi-squared
    statistic: float = nan
    p_value: float = nan
    sigma: float = nan
    rss: float = nan
    ss_model: float = nan
    ss_total: float = nan
    r_squared: float = nan
    adj_r_squared: float = nan
    null_deviance: float = nan
    max_leverage: float = nan
    max_cooks_d: float = nan
    n_missing: int = 0
    n_flagged: int = 0
    primary: bool = True
    family: str = ""
    equation: str = ""
    outcome: str = ""  # what is modelled, in words
    p_adjusted: float = nan
    standards_passed: float = nan
    qc_passed: float = nan
    equivalent: float = nan
    n_signals: float = nan
    latest_signals: float = nan


@dataclass
class TermTest:
    """A row of the ANOVA table."""

    term: str
    df: int
    statistic: float = nan
    p_value: float = nan
    sum_sq: float = nan
    deviance: float = nan
    df_denominator: float = nan
    p_adjusted: float = nan
    in_interaction: bool = False


@dataclass
class Comparison:
    """A model among those of the same response."""

    response: str
    n: int
    aicc: float = nan
    reason: str = ""  # why it is not ranked
    rank: int | None = None
    delta_aicc: float = nan
    weight: float = nan
    press: float = nan
    nested: str = ""  # the largest rival that is a special case of it, against which it is tested
    statistic: float = nan
    df: int | None = None
    p_value: float = nan


@dataclass
class ScanStep:
    """One degree of a polynomial scan."""

    scan: str
    degree: int
    r_squared: float
    adj_r_squared: float
    aicc: float
    statistic: float
    p_value: float
    press: float
    recommended: bool = False
    reason: str = ""
