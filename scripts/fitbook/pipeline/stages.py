"""The stages as functions of a part: some groups of one dataset. The workflow and the Python API both call these."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose.stage import diagnose_groups
from fitbook.errors import Failure
from fitbook.fit.stage import Case, fit_groups
from fitbook.pipeline.parts import page_size, part_ranges
from fitbook.prepare.dataset import Group, Origin
from fitbook.results.findings import GroupFindings
from fitbook.screen.stage import screen_cases


@dataclass
class Part:
    """Parts of one dataset run in parallel."""

    dataset: Dataset
    origin: Origin | None  # in the first part only
    groups: list[Group] = field(default_factory=list)
    total_groups: int = 0
    start: int = 0  # the position of its first group in the dataset
    failure: Failure | None = None  # why the file could not be read
    cases: list[list[Case]] = field(default_factory=list)
    findings: list[GroupFindings] = field(default_factory=list)

    def pages(self) -> list[list[GroupFindings]]:
        size = page_size(self.dataset.spec)
        return [self.findings[start : start + size] for start in range(0, len(self.findings), size)]

    def failures(self) -> set[Failure]:
        """Those of its models and correlations."""
        found = [case.failure for cases in self.cases for case in cases]
        found += [status.failure for group in self.findings for status in group.statuses()]
        return {failure for failure in found if failure}


@contextmanager
def quiet_numerics() -> Iterator[None]:
    """Overflow, NaN and non-convergence are read from the results themselves, and reported there."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def into_parts(dataset: Dataset, origin: Origin, groups: list[Group]) -> list[Part]:
    return [
        Part(dataset, None if own.start else origin, groups[own.start : own.stop], len(groups), own.start)
        for own in part_ranges([len(group.frame) for group in groups], dataset.spec)
    ]


def fit(part: Part) -> None:
    part.cases = fit_groups(part.groups, part.dataset.spec)


def screen(part: Part) -> None:
    screen_cases([case for cases in part.cases for case in cases], part.dataset.spec.outliers)


def diagnose(part: Part) -> None:
    part.findings = diagnose_groups(part.groups, part.cases, part.dataset)
    part.groups, part.cases = [], []


STEPS: dict[str, Callable[[Part], None]] = {"fit": fit, "screen": screen, "diagnose": diagnose}
