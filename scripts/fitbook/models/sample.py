"""The rows that one model uses, with its response and weights, and an account of the rows that it leaves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Integers, Mask
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.nodes import Call, Node, deparse, names, walk
from fitbook.expressions.parser import parse
from fitbook.load.bounds import with_bounds
from fitbook.load.frame import Frame
from fitbook.words import listing, quote

if TYPE_CHECKING:
    from fitbook.models.family import Family

_WHOLE = 1e-7
_ROWS_TO_TELL = 100


class Observed(NamedTuple):
    y: Floats
    weights: Floats
    trials: Floats | None = None  # behind each proportion
    success: str = ""  # the level that a proportion counts


@dataclass(frozen=True)
class Sample:
    family: Family
    spec: ModelSpec
    frame: Frame
    response: Node  # these two have learnt from the rows, and so treat new rows alike
    weighting: Node
    y: Floats
    weights: Floats
    trials: Floats | None = None
    success: str = ""
    sum_coding: bool = False  # factors coded against their mean, for type III tests

    def take(self, index: Integers | Mask) -> Sample:
        trials = None if self.trials is None else self.trials[index]
        rows = self.frame.take(index)
        return replace(self, frame=rows, y=self.y[index], weights=self.weights[index], trials=trials)

    @property
    def is_tallied(self) -> bool:
        """Whether a row stands for several individuals with the same outcome, and so is no observation of its own."""
        return self.trials is not None and bool(self.trials.max() <= 1 < self.weights.max())

    def weighted(self, weights: Floats) -> Sample:
        return replace(self, weights=weights)


@dataclass
class LeftOut:
    missing: dict[int, str] = field(default_factory=dict)  # row: its empty columns
    beyond: list[str] = field(default_factory=list)  # the model's columns that have cells beyond range
    zero_weight: list[int] = field(default_factory=list)
    unknowns: Frame | None = None


def weighted(residuals: Floats, weights: Floats) -> Floats:
    """Times the weights' square roots. Where all are 1, a large fit is spared a copy."""
    return residuals if (weights == 1).all() else residuals * np.sqrt(weights)


def finite_values(node: Node, frame: Frame) -> Floats:
    """The expression on each row, or an error that names the first cell on which it has no value."""
    evaluate = Evaluator(frame)
    values = evaluate(node)
    if np.isfinite(values).all():
        return values if np.ndim(values) else np.full(len(frame), values)
    bad = np.flatnonzero(~np.isfinite(np.broadcast_to(values, len(frame))))
    if not names(node):
        raise FitError(f"{deparse(node)} has no finite value.")
    name, problem = names(node)[0], f"{deparse(node)} has no finite value"
    for part in walk(node):
        if isinstance(part, Call) and part.function.startswith("log") and names(part):
            argument = np.broadcast_to(evaluate(part.args[0]), len(frame))[bad[0]]
            if argument <= 0:
                name = names(part)[0]
                problem = f"{deparse(part)} is the logarithm of {'zero' if argument == 0 else 'a negative number'}"
    raise frame.error(
        bad[0],
        name,
        f"{problem} when {name} is {frame.take(bad[:1]).labels(name)[0]} ({frame.name_rows(bad)}). "
        "Filter or exclude such rows, or change the expression.",
    )


def fittable_values(node: Node, frame: Frame) -> Floats:
    """A response or a predictor. Some programs write the largest number that there is for "no value"."""
    values = finite_values(node, frame)
    largest = np.abs(values).max()
    if largest > limits.MAGNITUDE:
        problem = (
            f"{deparse(node)} lies beyond ±{limits.MAGNITUDE:g}, which is the limit. "
            "If that means no value, list it under missing; otherwise rescale it"
        )
        refuse(frame, np.abs(values) > limits.MAGNITUDE, node, problem)
    if 0 < largest < 1 / limits.MAGNITUDE:
        raise FitError(f"All of {deparse(node)} lies within ±{1 / limits.MAGNITUDE:g}, which is too small. Rescale it.")
    return values


def refuse(frame: Frame, bad: Mask, node: Node, problem: str) -> None:
    if bad.any():
        column = (names(node) or [deparse(node)])[0]
        raise frame.error(int(np.argmax(bad)), column, f"{problem} ({frame.name_rows(bad)}).")


def count_distinct(values: Floats, enough: int) -> int:
    """Exact if it is below `enough`. The first few values mostly settle that."""
    at_least = len(set(values[:_ROWS_TO_TELL].tolist()))
    return at_least if at_least >= enough else len(np.unique(values))


def is_no_count(values: Floats) -> Mask:
    return (values < 0) | (np.abs(values - np.round(values)) > _WHOLE)


def read_measurements(spec: ModelSpec, frame: Frame, weights: Floats) -> Observed:
    return Observed(fittable_values(spec.response, frame), weights)


def read_counts(distribution: str, spec: ModelSpec, frame: Frame, weights: Floats) -> Observed:
    y = fittable_values(spec.response, frame)
    unfit = y < 0 if spec.errors == "quasi" else is_no_count(y)
    refuse(frame, unfit, spec.response, f"a {distribution} response is a count: whole and not negative")
    return Observed(y, weights)


def _missing_cells(frame: Frame, gaps: Mapping[str, Mask], rows: Mask) -> dict[int, str]:
    if not rows.any():
        return {}
    patterns, which = np.unique(np.array([gap[rows] for gap in gaps.values()]).T, axis=0, return_inverse=True)
    texts = [", ".join(name for name, empty in zip(gaps, pattern) if empty) for pattern in patterns]
    return dict(zip(frame.rows[rows].tolist(), (texts[index] for index in which.ravel())))


def complete_rows(spec: ModelSpec, frame: Frame) -> tuple[Frame, LeftOut]:
    if spec.censored:
        frame = with_bounds(frame, names(spec.response))
    gaps = {name: frame.missing(name) for name in spec.columns}
    dropped: Any = np.logical_or.reduce(list(gaps.values()))
    left_out, missing = LeftOut(), dropped
    if spec.unknowns and spec.unknowns.in_same_file:
        # A named sample is one even if it has no reading.
        response = names(spec.response)[0]
        sample = spec.unknowns.sample_column
        named = ~frame.missing(sample) if sample in frame.columns else False
        unknown = gaps[spec.predictors[0]] & (~gaps[response] | frame.is_beyond(response) | named)
        left_out.unknowns, missing = frame.take(unknown), dropped & ~unknown
    left_out.missing = _missing_cells(frame, gaps, missing)
    left_out.beyond = [name for name in spec.columns if frame.columns[name].beyond]
    used = frame.having({name: frame.columns[name] for name in spec.columns})
    return used.take(~dropped) if dropped.any() else used, left_out


def draw_sample(family: Family, spec: ModelSpec, frame: Frame, left_out: LeftOut) -> Sample:
    """From complete rows. Weights that depend on the fit start at 1."""
    if not len(frame):
        raise FitError(f"No row has a value in each of {listing(map(quote, spec.columns))}.")
    weights: Floats = np.ones(len(frame))
    weighting = learnt(parse(spec.weights or "1"), frame, ["fitted"])
    if spec.weights and not spec.weighs_by_fit:
        weights = finite_values(parse(spec.weights), frame)
        refuse(frame, weights < 0, weighting, f"the weight {spec.weights} is negative")
    observed = family.read_response(spec, frame, weights)
    weights = observed.weights
    sample = Sample(family, spec, frame, learnt(spec.response, frame), weighting, *observed)
    left_out.zero_weight = frame.rows[weights == 0].tolist()
    if not weights.any():
        raise FitError("Every row has weight zero.")
    return sample.take(weights > 0) if left_out.zero_weight else sample
