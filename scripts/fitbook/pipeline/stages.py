"""The stages as functions of a part: some groups of one dataset. The workflow and the Python API both call these."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose.stage import diagnose_groups
from fitbook.errors import Failure
from fitbook.fit.stage import Case, fit_groups
from fitbook.pipeline.parts import part_ranges
from fitbook.prepare.descriptions import Descriptions
from fitbook.prepare.groups import Group, Groups
from fitbook.results.findings import GroupFindings
from fitbook.screen.stage import screen_cases


@dataclass
class Part:
    """Parts of one dataset run in parallel."""

    dataset: Dataset
    start: int  # the position of its first group in the dataset
    descriptions: Descriptions
    groups: list[Group] = field(default_factory=list)
    cases: list[list[Case]] = field(default_factory=list)  # for each group, its models

    def all_cases(self) -> list[Case]:
        return [case for cases in self.cases for case in cases]

    def failures(self) -> set[Failure]:
        return {case.failure for case in self.all_cases() if case.failure}


@contextmanager
def quiet_numerics() -> Iterator[None]:
    """Overflow, NaN and non-convergence are read from the results themselves, and reported there."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def into_parts(dataset: Dataset, groups: Groups, descriptions: Descriptions) -> Iterator[tuple[Part, Groups]]:
    """Each part, with the groups that `fit` is to give it."""
    for positions in part_ranges(np.diff(groups.bounds).tolist(), dataset.spec):
        own = groups.between(positions.start, positions.stop)
        yield Part(dataset, positions.start, descriptions.only(own.frame)), own


def fit(part: Part, groups: Groups) -> None:
    part.groups = list(groups)
    part.cases = fit_groups(part.groups, part.dataset.spec)


def screen(part: Part) -> None:
    screen_cases(part.all_cases(), part.dataset.spec)


def diagnose(part: Part) -> list[GroupFindings]:
    findings = diagnose_groups(part.groups, part.cases, part.dataset)
    part.cases = []  # the fits of millions of rows make room for their tables
    return findings


def all_findings(dataset: Dataset, groups: Groups) -> list[GroupFindings]:
    """The three stages in this process."""
    findings = []
    for part, own in into_parts(dataset, groups, Descriptions()):
        fit(part, own)
        screen(part)
        findings += diagnose(part)
    return findings
