"""The keys of one model."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from fitbook.config.base import Expression, Finite, OneOrMore, Rules, Spec
from fitbook.config.families import COUNTS, CURVES, FAMILIES, NAMED_CURVES, SIGMOIDS, WITH_TERMS
from fitbook.expressions.formula import check_value, expand, sides
from fitbook.expressions.nodes import Chain, Node, deparse, grouped, is_call, names, unwrap
from fitbook.expressions.parser import parse
from fitbook.words import listing, quote, suggest

_LEAST_SQUARES = ("linear", "polynomial", *CURVES)
_APPLIES_TO = {
    "max_degree": ("polynomial",),
    "degree": ("polynomial",),
    "start": ("nonlinear",),
    "fixed": CURVES,
    "bounds": CURVES,
    "compare_by": CURVES,
    "ed": (*SIGMOIDS, "binomial"),
    "ed_absolute": tuple(SIGMOIDS),
    "anova": WITH_TERMS,
    "contrasts": WITH_TERMS,
    "detection_limits": ("linear",),
    "unknowns": (*_LEAST_SQUARES, "robust"),
}
Degree = Annotated[int, Field(ge=1, le=30)]


class Unknown(Spec):
    response: Annotated[list[Finite], OneOrMore, Field(min_length=1)]
    """One reading, or its replicates."""
    sample: str = ""
    dilution: Annotated[Finite, Field(gt=0)] = 1


def _as_unknown(value: Any) -> Any:
    return value if isinstance(value, dict) else {"response": value}


class Unknowns(Spec):
    values: list[Annotated[Unknown, BeforeValidator(_as_unknown)]] | None = None
    """Readings typed into the config."""
    path: str | None = None
    """A file of readings. With neither values nor path: this file's rows whose predictor is empty."""
    sheet: str | None = None
    sample: str | None = None
    """The column of sample names; rows of one name are replicates. Default: a column called sample."""
    dilution: str | None = None
    """The column that multiplies each result. Default: a column called dilution."""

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


class ModelSpec(Spec):
    formula: str
    """response ~ predictors, in R's notation."""
    family: Annotated[str, Field(json_schema_extra={"enum": list(FAMILIES)})] = "linear"
    max_degree: Degree | None = None
    """Fit polynomials of degree 1 up to this, and recommend one."""
    degree: Degree | None = None
    start: dict[str, Finite] = Field(default={})
    fixed: dict[str, Finite] = Field(default={})
    bounds: dict[str, tuple[float | None, float | None]] = Field(default={})
    """[lower, upper] for a parameter; null leaves one side open."""
    weights: Expression | None = None
    """Inverse variances: a column or an expression, which may use `fitted`."""
    errors: Literal["classical", "HC3", "quasi"] = "classical"
    anova: Annotated[int, Field(ge=1, le=3)] = 2
    contrasts: Literal["tukey", "dunnett", "games_howell", "none"] = "tukey"
    ed: Annotated[list[Annotated[Finite, Field(gt=0, lt=100)]], OneOrMore] = Field(default=[10, 50, 90])
    """Percentages of the way from one plateau to the other."""
    ed_absolute: Annotated[list[Finite], OneOrMore] = Field(default=[])
    """Responses whose dose is wanted."""
    compare_by: str | None = None
    predict: list[dict[str, str]] | str | None = None
    """Points to predict at, or a file of them."""
    unknowns: Annotated[Unknowns | None, BeforeValidator(_as_unknowns)] = None
    detection_limits: bool = False
    require: Rules = Field(default=[])

    @field_validator("family")
    @classmethod
    def _known_family(cls, family: str) -> str:
        if family not in FAMILIES:
            raise ValueError(
                f"{quote(family)} is not valid.{suggest(family, FAMILIES)} Choose from {', '.join(FAMILIES)}."
            )
        return family

    @field_validator("formula")
    @classmethod
    def _parses(cls, formula: str) -> str:
        sides(formula)
        return formula

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, families in _APPLIES_TO.items():
            if key in self.model_fields_set and self.family not in families:
                raise ValueError(f"{key} does not apply to family {self.family}, only to {listing(families, 20)}.")
        if self.errors == "quasi" and self.family not in COUNTS:
            raise ValueError("errors: quasi applies to the families binomial and poisson.")
        if self.errors == "HC3" and self.family == "robust":
            raise ValueError("errors: HC3 does not apply to family robust.")
        if self.weighs_by_fit and self.family not in _LEAST_SQUARES:
            raise ValueError(f"weights cannot use fitted with family {self.family}.")
        if self.detection_limits and self.weights:
            raise ValueError("detection_limits needs an unweighted straight line; remove it or weights.")
        self._check_formula()
        self._check_parameters()
        return self

    def _check_formula(self) -> None:
        if is_call(self.response, "cbind") and self.family != "binomial":
            raise ValueError("cbind(successes, failures) needs family: binomial.")
        right = check_value(self.right) if self.family in CURVES else self.right
        if self.family in WITH_TERMS:
            expand(self.formula)
        if self.family == "polynomial" and (self.degree is None) == (self.max_degree is None):
            raise ValueError("family polynomial takes either degree or max_degree.")
        if self.family in ("polynomial", *NAMED_CURVES):
            if len(names(right)) != 1 or isinstance(right, Chain) or is_call(right, "factor", "poly"):
                raise ValueError(f"family {self.family} takes one predictor, as in y ~ x, not {quote(self.formula)}.")
            if self.family in SIGMOIDS and is_call(unwrap(right), "log", "log2", "log10"):
                raise ValueError(f"family {self.family} takes the dose itself; it applies the logarithm for you.")
        if self.unknowns and (len(self.predictors) != 1 or len(names(self.response)) != 1 or self.compare_by):
            raise ValueError("unknowns needs one response column and one predictor. Use by for separate curves.")

    def _check_parameters(self) -> None:
        if self.family == "nonlinear" and not self.start:
            raise ValueError("family nonlinear needs start: a first guess for each parameter.")
        known = names(self.right) if self.family == "nonlinear" else self.parameters
        for key, given in (("start", self.start), ("fixed", self.fixed), ("bounds", self.bounds)):
            choices = self.parameters if key == "bounds" else known
            for name in given.keys() - set(choices):
                raise ValueError(f"{key}: {quote(name)} is not a parameter. Choose from {', '.join(choices)}.")
        if self.parameters and set(self.parameters) <= self.fixed.keys():
            raise ValueError("fixed leaves no parameter to estimate.")
        for name in self.parameters:
            lower, upper = self.limits(name)
            if not lower < upper:
                raise ValueError(f"bounds: the lower bound of {name} must be below its upper bound.")
            if self.family in SIGMOIDS and name in "ef" and min(upper, self.fixed.get(name, 1)) <= 0:
                raise ValueError(f"The parameter {name} must be above zero.")

    def limits(self, parameter: str) -> tuple[float, float]:
        lower, upper = self.bounds.get(parameter, (None, None))
        return -math.inf if lower is None else lower, math.inf if upper is None else upper

    @property
    def response(self) -> Node:
        return sides(self.formula)[0]

    @property
    def right(self) -> Node:
        return sides(self.formula)[1]

    @property
    def parameters(self) -> tuple[str, ...]:
        return NAMED_CURVES.get(self.family) or tuple(self.start | self.fixed)

    @property
    def predictors(self) -> list[str]:
        """The columns that a prediction needs."""
        own = self.parameters if self.family == "nonlinear" else ()
        return [*(name for name in names(self.right) if name not in own), *filter(None, [self.compare_by])]

    @property
    def has_known_scale(self) -> bool:
        return self.family in COUNTS and self.errors != "quasi"

    @property
    def weighs_by_fit(self) -> bool:
        return bool(self.weights) and "fitted" in names(parse(self.weights or ""))

    @property
    def weight_columns(self) -> list[str]:
        return [name for name in names(parse(self.weights or "1")) if name != "fitted"]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*names(self.response), *self.predictors, *self.weight_columns]))

    def of_degree(self, degree: int) -> "ModelSpec":
        """This polynomial with its powers written out."""
        text = deparse(grouped(unwrap(self.right)))
        terms = [deparse(self.right), *(f"I({text}^{power})" for power in range(2, degree + 1))]
        return self.model_copy(update={"formula": f"{deparse(self.response)} ~ {' + '.join(terms)}", "degree": degree})
