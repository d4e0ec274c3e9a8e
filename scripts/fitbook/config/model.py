"""The keys of one model."""

import math
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from fitbook.config.base import Expression, Finite, OneOrMore, Positive, Requirements, Spec
from fitbook.expressions.bars import split_bars
from fitbook.expressions.formula import sides
from fitbook.expressions.nodes import Node, deparse, grouped, names, unwrap
from fitbook.expressions.parser import parse
from fitbook.expressions.random_effects import RandomEffects, random_effects

UNNAMED = "model"  # the name of a model that is given as a formula alone, to `fitbook fit` or in Python

Degree = Annotated[int, Field(ge=1, le=30)]


class TypedUnknown(Spec):
    response: Annotated[list[Finite], OneOrMore, Field(min_length=1)]
    """One reading, or its replicates."""
    sample: str = ""
    dilution: Positive = 1
    nominal: Finite | None = None


def _as_unknown(value: Any) -> Any:
    return value if isinstance(value, dict) else {"response": value}


class Unknowns(Spec):
    values: list[Annotated[TypedUnknown, BeforeValidator(_as_unknown)]] | None = None
    """Readings typed into the config."""
    path: str | None = None
    """A file of readings. With neither values nor path: this file's rows whose predictor is empty."""
    sheet: str | None = None
    sample: str | None = None
    """The column of sample names; rows of one name are replicates. Default: a column called sample."""
    dilution: str | None = None
    """The column that multiplies each result. Default: a column called dilution."""
    nominal: str | None = None
    """The column of known values. A sample that has one is a QC sample."""

    @property
    def sample_column(self) -> str:
        return self.sample or "sample"

    @property
    def in_same_file(self) -> bool:
        return self.values is None and self.path is None


def _as_unknowns(value: Any) -> Any:
    if isinstance(value, list):
        return {"values": value}
    if isinstance(value, str | bool):
        switches: dict[str, Any] = {"true": {}, "false": None}
        return switches.get(str(value).lower(), {"path": value})
    return value


class Tolerance(Spec):
    """In percent."""

    recovery: Positive = 20
    """How far a standard or a QC sample may read from its nominal value."""
    at_limits: Positive = 20
    """The same for the lowest and the highest standard."""
    cv: Positive = 20
    """Of replicates."""


class FamilyRules(Protocol):
    """What validation hands in as pydantic's context. Each raises ValueError for what the family cannot take."""

    def check_name(self, family: str) -> None: ...
    def check_model(self, spec: "ModelSpec") -> None: ...
    def check_requirements(self, rules: list[str], specs: list["ModelSpec"]) -> None: ...
    def check_outlier_rule(self, rule: str, name: str, spec: "ModelSpec") -> None: ...


def family_rules(info: ValidationInfo) -> FamilyRules | None:
    return info.context


class ModelSpec(Spec):
    formula: str
    """response ~ predictors, in R's notation."""
    family: str = "linear"
    max_degree: Degree | None = None
    """Fit polynomials of degree 1 up to this, and recommend one."""
    degree: Degree | None = None
    start: dict[str, Finite] = Field(default={})
    fixed: dict[str, Finite] = Field(default={})
    bounds: dict[str, tuple[float | None, float | None]] = Field(default={})
    """[lower, upper] for a parameter; null leaves one side open."""
    weights: Expression | None = None
    """Inverse variances: a column or an expression, which may use `fitted`."""
    errors: Literal["classical", "HC3", "quasi", "AR1"] = "classical"
    censored: bool = False
    """Whether a response such as <0.5 or >100 is a bound."""
    link: Literal["logit", "probit", "cloglog"] = "logit"
    variance_ratio: Positive = 1
    """The variance of x's error over that of y's."""
    anova: Annotated[int, Field(ge=1, le=3)] = 2
    contrasts: Literal["tukey", "dunnett", "games_howell", "dunn", "none"] = "tukey"
    ed: Annotated[list[Annotated[Finite, Field(gt=0, lt=100)]], OneOrMore] = Field(default=[10, 50, 90])
    """Percentages of the way from one plateau to the other."""
    ed_absolute: Annotated[list[Finite], OneOrMore] = Field(default=[])
    """Responses whose dose is wanted."""
    effect: Literal["ED", "EC", "IC", "LD", "LC"] | None = None
    """What the report calls the ED values."""
    compare_by: str | None = None
    equivalence: dict[str, tuple[Positive, Positive]] = Field(default={})
    """With compare_by: [lower, upper] for a parameter's ratio to the reference's."""
    baseline: Annotated[int, Field(ge=2)] | None = None
    """How many of a control chart's first usable runs set its centre and SD."""
    center: Finite | None = None
    """In place of baseline, with sd. Both are on the scale of the formula's response."""
    sd: Positive | None = None
    predict: list[dict[str, str]] | str | None = None
    """Points to predict at, or a file of them."""
    unknowns: Annotated[Unknowns | None, BeforeValidator(_as_unknowns)] = None
    tolerance: Tolerance = Field(default_factory=Tolerance)
    detection_limits: bool = False
    derive: dict[str, Expression] = Field(default={})
    """Further quantities, from the coefficients and the other quantities."""
    require: Requirements = Field(default=[])

    @field_validator("family")
    @classmethod
    def _known_family(cls, family: str, info: ValidationInfo) -> str:
        if rules := family_rules(info):
            rules.check_name(family)
        return family

    @field_validator("formula")
    @classmethod
    def _parses(cls, formula: str) -> str:
        sides(formula)
        return formula

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        if rules := family_rules(info):
            rules.check_model(self)
        if self.detection_limits and self.weights:
            raise ValueError("detection_limits needs an unweighted straight line; remove it or weights.")
        if self.unknowns and self.unknowns.values and self.unknowns.nominal:
            raise ValueError("nominal names a column of a file. In a list, give each QC sample its own nominal.")
        if self.unknowns and (len(self.predictors) != 1 or len(names(self.response)) != 1 or self.compare_by):
            raise ValueError("unknowns needs one response column and one predictor. Use by for separate curves.")
        return self

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        if self.equivalence and not self.compare_by:
            raise ValueError("equivalence needs compare_by.")
        for name, (lower, upper) in self.equivalence.items():
            if name in self.fixed:
                raise ValueError(f"equivalence: {name} is fixed, so it is the same in every curve.")
            if not lower < upper:
                raise ValueError(f"equivalence: the lower bound of {name} must be below its upper bound.")
        return self

    def limits(self, parameter: str) -> tuple[float, float]:
        lower, upper = self.bounds.get(parameter, (None, None))
        return -math.inf if lower is None else lower, math.inf if upper is None else upper

    @cached_property
    def response(self) -> Node:
        return sides(self.formula)[0]

    @cached_property
    def right(self) -> Node:
        """Without the random effects. In a formula with `start`, a bar means "or"."""
        right = sides(self.formula)[1]
        return split_bars(right)[0] if self.random_effects else right

    @cached_property
    def random_effects(self) -> tuple[RandomEffects, ...]:
        return () if self.start else random_effects(self.formula)

    @cached_property
    def named_parameters(self) -> tuple[str, ...]:
        """The names in the formula that are no columns. Only a formula with `start` has any."""
        return tuple(self.start | self.fixed) if self.start else ()

    @cached_property
    def predictors(self) -> list[str]:
        """The columns that a prediction needs."""
        columns = [name for name in names(self.right) if name not in self.named_parameters]
        return [*columns, self.compare_by] if self.compare_by else columns

    @cached_property
    def weighs_by_fit(self) -> bool:
        return bool(self.weights) and "fitted" in names(parse(self.weights or ""))

    @cached_property
    def weight_columns(self) -> list[str]:
        return [name for name in names(parse(self.weights or "1")) if name != "fitted"]

    @cached_property
    def columns(self) -> list[str]:
        random = [name for effects in self.random_effects for name in effects.columns]
        return list(dict.fromkeys([*names(self.response), *self.predictors, *random, *self.weight_columns]))

    def of_degree(self, degree: int) -> "ModelSpec":
        """This polynomial with its powers written out."""
        text = deparse(grouped(unwrap(self.right)))
        terms = [deparse(self.right), *(f"I({text}^{power})" for power in range(2, degree + 1))]
        changed = {"formula": f"{deparse(self.response)} ~ {' + '.join(terms)}", "degree": degree}
        # A copy would keep what was worked out from the old formula.
        keys = {key: getattr(self, key) for key in self.model_fields_set}
        return self.model_construct(None, **keys | changed)
