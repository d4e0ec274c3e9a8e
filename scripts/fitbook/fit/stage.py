"""The fit stage: every model on every group. A model that fails leaves the others alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fitbook.arrays import Floats, Integers
from fitbook.config.model import ModelSpec
from fitbook.config.schema import DatasetSpec
from fitbook.errors import Failure
from fitbook.fit.families import fit_sample
from fitbook.fit.result import Fit
from fitbook.fit.sample import LeftOut, complete_rows, draw_sample
from fitbook.load.dataset import Group


@dataclass(frozen=True)
class Flagged:
    positions: Integers  # among the rows of the fit to all
    statistics: Floats
    thresholds: Floats


@dataclass
class Case:
    """One model on one group, as it passes through the stages."""

    name: str
    spec: ModelSpec
    left_out: LeftOut = field(default_factory=LeftOut)
    fits: dict[str, Fit] = field(default_factory=dict)
    flagged: Flagged | None = None
    screening_note: str = ""
    failure: Failure | None = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.fail(Failure.of(error))

    def fail(self, failure: Failure) -> None:
        self.failure = failure
        self.fits = {}
        self.flagged = None


def fit_group(group: Group, spec: DatasetSpec) -> list[Case]:
    cases = [Case(name, model) for name, model in spec.fitted_models.items()]
    for case in cases:
        with case.guarded():
            frame, case.left_out = complete_rows(case.spec, group.frame)
            if case.name in group.problems:
                case.fail(group.problems[case.name])
                continue
            case.fits["all"] = fit_sample(draw_sample(case.spec, frame, case.left_out))
    return cases
