"""The fit stage: every model on every group. A model that fails leaves the others alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fitbook.config.model import ModelSpec
from fitbook.config.schema import DatasetSpec
from fitbook.errors import Failure
from fitbook.families import family_of
from fitbook.fit.references import missing_reference
from fitbook.models.family import Family
from fitbook.models.fit import Fit
from fitbook.models.sample import LeftOut, Sample, complete_rows, draw_sample
from fitbook.numerics.stepwise import Flagged
from fitbook.prepare.groups import Group


@dataclass
class Case:
    """One model on one group, as it passes through the stages."""

    name: str
    spec: ModelSpec
    family: Family
    left_out: LeftOut = field(default_factory=LeftOut)
    fits: dict[str, Fit[Any]] = field(default_factory=dict)
    flagged: Flagged | None = None
    screening_note: str = ""
    failure: Failure | None = None

    def fail(self, failure: Failure) -> None:
        self.failure = failure
        self.fits = {}
        self.flagged = None


def by_model(cases: Iterable[Case]) -> list[list[Case]]:
    found: dict[str, list[Case]] = {}
    for case in cases:
        found.setdefault(case.name, []).append(case)
    return list(found.values())


def _sample(case: Case, group: Group) -> Sample | None:
    try:
        frame, case.left_out = complete_rows(case.spec, group.frame)
        if case.name not in group.problems:
            return draw_sample(case.family, case.spec, frame, case.left_out)
        case.fail(group.problems[case.name])
    except Exception as error:
        case.fail(Failure.of(error))
    return None


def _fit_model(name: str, spec: ModelSpec, groups: list[Group], references: Mapping[str, str]) -> list[Case]:
    family = family_of(spec)
    cases = [Case(name, spec, family) for _ in groups]
    drawn = [(case, group, sample) for case, group in zip(cases, groups) if (sample := _sample(case, group))]
    for (case, group, _), fit in zip(drawn, family.fit_all([sample for *_, sample in drawn])):
        if isinstance(fit, Exception):
            case.fail(Failure.of(fit))
        elif error := missing_reference(fit, group.frame, references):
            case.fail(Failure.of(error))
        else:
            case.fits["all"] = fit
    return cases


def fit_groups(groups: list[Group], spec: DatasetSpec) -> list[list[Case]]:
    """For each group, its models."""
    models = [_fit_model(name, model, groups, spec.reference) for name, model in spec.fitted_models.items()]
    return [[cases[index] for cases in models] for index in range(len(groups))]
