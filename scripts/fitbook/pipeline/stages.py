"""The stages as functions of a part: some groups of one dataset. The workflow and the Python API both call these."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose.stage import diagnose_group
from fitbook.errors import Failure
from fitbook.fit.stage import Case, fit_groups
from fitbook.prepare.dataset import Group, Origin
from fitbook.results.findings import GroupFindings
from fitbook.screen.stage import screen_case

_FITS_PER_PART = 24


@dataclass
class Part:
    """Parts of one dataset run in parallel, and each becomes a page if there are several."""

    dataset: Dataset
    origin: Origin | None  # in the first part only
    groups: list[Group] = field(default_factory=list)
    total_groups: int = 0
    total_parts: int = 1
    failure: Failure | None = None  # why the file could not be read
    cases: list[list[Case]] = field(default_factory=list)
    findings: list[GroupFindings] = field(default_factory=list)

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
    size = max(_FITS_PER_PART // max(len(dataset.spec.models), 1), 4)
    return [
        Part(
            dataset, None if start else origin, groups[start : start + size], len(groups), math.ceil(len(groups) / size)
        )
        for start in range(0, len(groups), size)
    ]


def fit(part: Part) -> None:
    part.cases = fit_groups(part.groups, part.dataset.spec)


def screen(part: Part) -> None:
    for case in (case for cases in part.cases for case in cases):
        screen_case(case, part.dataset.spec.outliers)


def diagnose(part: Part) -> None:
    part.findings = [diagnose_group(group, cases, part.dataset) for group, cases in zip(part.groups, part.cases)]
    part.groups, part.cases = [], []


STEPS: dict[str, Callable[[Part], None]] = {"fit": fit, "screen": screen, "diagnose": diagnose}
