"""The columns and levels of a formula's random effects, and the designs that cannot be fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Integers
from fitbook.errors import FitError
from fitbook.expressions.nodes import Node, backtick, names
from fitbook.expressions.random_effects import RandomEffects
from fitbook.load.frame import Frame
from fitbook.models.design import Design
from fitbook.models.sample import Sample
from fitbook.numerics.least_squares import decompose
from fitbook.numerics.random_effects import RandomTerm, crossed_effects, same_levels
from fitbook.words import count, quote

_DEPENDENT = 1e-9


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]
    codes: Integers
    first_rows: Integers  # of each level

    @classmethod
    def of(cls, columns: tuple[str, ...], frame: Frame) -> "Grouping":
        codes: Integers = np.zeros(len(frame), int)
        for name in columns:
            own, levels = frame.factor(name)
            _, first_rows, codes = np.unique(codes * len(levels) + own, return_index=True, return_inverse=True)
        return cls(columns, codes, first_rows)

    @property
    def name(self) -> str:
        return ":".join(map(backtick, self.columns))

    def __len__(self) -> int:
        return len(self.first_rows)

    def labels(self, frame: Frame) -> list[str]:
        firsts = frame.take(self.first_rows)
        return [":".join(parts) for parts in zip(*map(firsts.labels, self.columns))]

    def varies_within(self, values: Floats | Integers) -> bool:
        return bool((values != values[self.first_rows][self.codes]).any())


@dataclass(frozen=True)
class Component:
    """Effects of one grouping that may be correlated with each other."""

    grouping: Grouping
    design: Design
    kept: list[int]  # of the design's columns

    @property
    def terms(self) -> list[str]:
        return [self.design.columns[index].name for index in self.kept]

    @property
    def parts(self) -> list[tuple[Node, ...]]:
        """What each effect multiplies; nothing for an intercept."""
        return [self.design.columns[index].shown for index in self.kept]

    @property
    def predictors(self) -> list[str]:
        return [name for term in self.design.formula.terms for variable in term for name in names(variable)]

    def columns(self, frame: Frame) -> Floats:
        """In the user's own units, since a variance of the intercept means one where the slopes' columns are 0."""
        return (self.design.matrix(frame) @ np.linalg.inv(self.design.conditioning.to_raw))[:, self.kept]


def _check_effects(whole: Component, frame: Frame) -> None:
    grouping = whole.grouping
    name = quote(grouping.name)
    matrix = whole.design.matrix(frame)
    if len(grouping) < 2:
        raise FitError(f"{name} has only one level in these rows, so it has no variance to estimate.")
    if len(grouping) == len(frame):
        raise FitError(
            f"Each level of {name} has a single row, so its variance cannot be told from the residuals'. "
            "Leave that random effect out."
        )
    for term, column in zip(whole.terms[1:], matrix.T[1:]) if whole.design.formula.intercept else ():
        if not grouping.varies_within(column):
            raise FitError(
                f"{term} does not vary within any level of {name}, so it can have no random slope there. "
                "Keep it among the fixed terms only."
            )
    if decompose(matrix, _DEPENDENT).null.size:
        raise FitError(f"The random effects of {name} repeat each other in these rows. Fit fewer of them.")


def _components(effects: RandomEffects, frame: Frame) -> Iterator[Component]:
    design = Design(effects.effects, frame)
    every_column = list(range(len(design.columns)))
    whole = Component(Grouping.of(effects.grouping, frame), design, every_column)
    _check_effects(whole, frame)
    for kept in [every_column] if effects.correlated else [[index] for index in every_column]:
        if len(kept) * len(whole.grouping) >= len(frame):
            raise FitError(
                f"{quote(whole.grouping.name)} has {len(kept)} random effects in each of {len(whole.grouping):,} "
                f"levels, which {count(len(frame), 'row')} cannot tell from the residuals. "
                f"Keep only (1 | {whole.grouping.name})."
            )
        yield Component(whole.grouping, design, kept)


def _check_distinct(components: list[Component]) -> None:
    for one, other in combinations(components, 2):
        if same_levels(one.grouping.codes, other.grouping.codes) and set(one.terms) & set(other.terms):
            raise FitError(
                f"{quote(one.grouping.name)} and {quote(other.grouping.name)} group these rows in the same way, so "
                "their variances cannot be told apart. Keep one of the two random effects."
            )


def _check_size(terms: list[RandomTerm], fixed_columns: int) -> None:
    parameters = sum(term.width * (term.width + 1) // 2 for term in terms)
    if parameters > limits.VARIANCE_PARAMETERS:
        raise FitError(
            f"The random effects have {parameters:,} variances and correlations; the limit is "
            f"{limits.VARIANCE_PARAMETERS}. Fit fewer random slopes, or write || for uncorrelated ones."
        )
    crossed = crossed_effects(terms)
    if crossed > limits.CROSSED_EFFECTS:
        raise FitError(
            f"The groupings that cross the largest one have {crossed:,} random effects in all; the limit is "
            f"{limits.CROSSED_EFFECTS:,}. If one lies within another, write (1 | outer/inner)."
        )
    rows = len(terms[0].codes)
    if rows * (crossed + fixed_columns) > limits.MIXED_CELLS:
        raise FitError(
            f"The mixed model has {rows:,} rows and {crossed + fixed_columns:,} columns of fixed and crossed effects; "
            f"their product may be at most {limits.MIXED_CELLS:,}."
        )


def random_design(sample: Sample, fixed_columns: int) -> tuple[list[Component], list[RandomTerm]]:
    """The components, and their weighted columns."""
    components = [each for effects in sample.spec.random_effects for each in _components(effects, sample.frame)]
    _check_distinct(components)
    root_weights = np.sqrt(sample.weights)[:, None]
    terms = [RandomTerm(each.grouping.codes, each.columns(sample.frame) * root_weights) for each in components]
    _check_size(terms, fixed_columns)
    return components, terms
