"""The screen stage: flag rows, and refit without them."""

from collections.abc import Mapping

import numpy as np

from fitbook.config.schema import DatasetSpec
from fitbook.errors import Failure, FitbookError
from fitbook.fit.references import missing_reference
from fitbook.fit.stage import Case, by_model
from fitbook.models.fit import Fit
from fitbook.models.stack import Stack
from fitbook.screen.rules import RULES


def _why_not(fit: Fit) -> str:
    if fit.sample.is_tallied:
        return "each row stands for several individuals"
    if fit.untestable:
        return "the fit is exact"
    return "there are too few rows" if fit.df_screening < 2 else ""


def _flag(cases: list[Case], method: str) -> None:
    screened = []
    for case in cases:
        if cause := _why_not(case.fits["all"]):
            case.screening_note = f"Outliers were not screened, because {cause}."
        else:
            screened.append(case)
    for case, flagged in zip(screened, Stack.apply(RULES[method], [case.fits["all"] for case in screened])):
        if isinstance(flagged, Exception):
            case.fail(Failure.of(flagged))
        elif len(flagged.positions):
            case.flagged = flagged


def _refit(cases: list[Case], references: Mapping[str, str]) -> None:
    samples = []
    for case in cases:
        assert case.flagged
        fit = case.fits["all"]
        samples.append(fit.sample.take(np.delete(np.arange(fit.n), case.flagged.positions)))
    for case, refit in zip(cases, cases[0].family.fit_all(samples)):
        if not isinstance(refit, Exception):
            refit = missing_reference(refit, case.fits["all"].frame, references) or refit
        if isinstance(refit, FitbookError):
            case.screening_note = (
                f"The model could not be refitted without the flagged rows, so all rows are kept. {refit}"
            )
        elif isinstance(refit, Exception):
            case.fail(Failure.of(refit))
        else:
            case.fits["refit"] = refit


def screen_cases(cases: list[Case], spec: DatasetSpec) -> None:
    if spec.outliers.method == "none":
        return
    for own in by_model(case for case in cases if not case.failure and case.family.outlier_rules):
        _flag(own, spec.outliers.method)
        if flagged := [case for case in own if case.flagged]:
            _refit(flagged, spec.reference)
