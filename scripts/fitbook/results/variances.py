"""The variance components of a mixed model."""

from dataclasses import dataclass
from math import nan

from fitbook.expressions.nodes import Node
from fitbook.results.estimates import Estimate

RESIDUAL = "Residual"


@dataclass
class Variance(Estimate):
    """The estimate and its interval are those of the SD."""

    component: str
    term: str = ""
    grouping: tuple[str, ...] = ()  # none for the residual
    parts: tuple[Node, ...] = ()  # what the effect multiplies; none for an intercept
    levels: int = 0
    share: float = nan
    correlation: float = nan  # with the intercept

    @property
    def sd(self) -> float:
        return self.estimate

    @property
    def variance(self) -> float:
        return self.estimate**2
