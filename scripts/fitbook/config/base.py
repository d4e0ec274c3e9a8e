"""What every part of the schema shares."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from fitbook.expressions.formula import check_value
from fitbook.expressions.nodes import is_logical, names
from fitbook.expressions.parser import parse
from fitbook.expressions.requirements import parse_rule
from fitbook.words import quote


class Spec(BaseModel):
    # A docstring under a key is its description for editors: see validation/json_schema.py.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        serialize_by_alias=True,
    )


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _expression(text: str) -> str:
    check_value(parse(text))
    return text


def _rule(text: str) -> str:
    tree = parse_rule(text)
    if not is_logical(tree) or not names(tree):
        raise ValueError(f"{quote(text)} is not a comparison, such as r_squared >= 0.98.")
    return text


def no_repeats(items: list[Any]) -> list[Any]:
    seen = set()
    for item in items:
        if item in seen:
            raise ValueError(f"{quote(item)} is listed twice.")
        seen.add(item)
    return items


def shorthand_for(key: str, forms: Any) -> BeforeValidator:
    """A text alone stands for this key. `forms` is the type that editors are to accept."""
    return BeforeValidator(lambda raw: {key: raw} if isinstance(raw, str) else raw, json_schema_input_type=forms)


OneOrMore = BeforeValidator(_as_list)
Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Finite, Field(gt=0)]
Names = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Expression = Annotated[str, AfterValidator(_expression)]
Requirements = Annotated[list[Annotated[str, AfterValidator(_rule)]], OneOrMore]
