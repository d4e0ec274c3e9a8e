"""Whether curves are similar enough for one number to state their relative potency."""

from dataclasses import dataclass

from fitbook.results.estimates import Quantity

EQUIVALENCE_LEVEL = 0.9  # two one-sided tests at 5% each


@dataclass
class Similarity:
    """One parameter of one curve, over the reference's."""

    parameter: str
    ratio: Quantity
    bounds: tuple[float, float]
    passed: bool
    differs: bool  # the whole interval is outside the bounds, so that no more data would help


@dataclass
class Equivalence:
    """One curve against the reference."""

    level: str
    reference: str
    tests: list[Similarity]
    potency: Quantity | None  # from the parallel curves

    @property
    def passed(self) -> bool:
        return all(test.passed for test in self.tests)
