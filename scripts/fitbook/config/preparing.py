"""The keys that turn a file into the table that is fitted. docs/plates.md explains them."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from fitbook.config.base import Names, Spec, no_repeats, shorthand_for
from fitbook.expressions.formula import check_value
from fitbook.expressions.nodes import is_logical, names
from fitbook.expressions.parser import parse
from fitbook.words import fold, quote

PLATE_COLUMNS = ("well", "plate", "time")
NAME_PART = re.compile(r"\{([^{}]*)\}")

Pick = int | list[str] | None  # a set's number, texts that it must match, or the file's only set


def _pick(value: Any) -> Pick:
    if value is None or type(value) is int:
        return value
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list) or not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError("a pick is the number of a set, a text, or a list of texts.")
    return texts


def _reading_names(picks: dict[str, Pick]) -> dict[str, Pick]:
    if not picks:
        raise ValueError("name the readings, as in plate: od.")
    for name in picks:
        if not name.strip() or fold(name) in PLATE_COLUMNS:
            raise ValueError(f"{quote(name)} cannot name readings, since the table has well, plate and time already.")
    return picks


def _over_rows(text: str) -> str:
    check_value(parse(text), over_rows=True)
    return text


def _condition(text: str) -> str:
    tree = check_value(parse(text))
    if not is_logical(tree) or not names(tree):
        raise ValueError(f'{quote(text)} is not a comparison, such as role == "blank".')
    return text


def _name_pattern(pattern: str) -> str:
    parts = NAME_PART.findall(pattern)
    if not parts or not all(map(str.strip, parts)) or re.search("[{}]", NAME_PART.sub("", pattern)):
        raise ValueError(f'{quote(pattern)} is not a pattern such as "{{date}}_{{lot}}".')
    if len(set(parts)) < len(parts):
        raise ValueError(f"{quote(pattern)} names a part twice.")
    if "}{" in pattern:
        raise ValueError(f"{quote(pattern)} needs some text between its parts.")
    return pattern


_Pick = Annotated[Pick, PlainValidator(_pick, json_schema_input_type=int | str | list[str] | None)]
_Condition = Annotated[str, AfterValidator(_condition)]
NamePattern = Annotated[str, AfterValidator(_name_pattern)]
Readings = Annotated[
    dict[str, _Pick],
    BeforeValidator(
        lambda value: {value: None} if isinstance(value, str) else value, json_schema_input_type=str | dict[str, _Pick]
    ),
    AfterValidator(_reading_names),
]


class Exclusion(Spec):
    row: Annotated[int, Field(ge=1)] | None = None
    """Counts the file's data rows from 1, before any filter."""
    well: Annotated[str, Field(min_length=1)] | None = None
    plate: str | None = None
    """The well's plate, where there are several."""
    source: Annotated[str, Field(min_length=1)] | None = None
    """With from: a source's name or, as in NAME / GROUP, one of its rows."""
    reason: Annotated[str, Field(min_length=1)]

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if [self.row, self.well, self.source].count(None) != 2:
            raise ValueError("give either row or well or, with from, source.")
        if self.plate is not None and self.well is None:
            raise ValueError("plate goes with well, not with row.")
        return self

    @property
    def target(self) -> str:
        if self.source:
            return self.source
        if self.well is None:
            return f"row {self.row}"
        return f"well {self.well}" + (f" of plate {self.plate}" if self.plate else "")


class Layout(Spec):
    path: Annotated[str, Field(min_length=1)] | None = None
    sheet: str | None = None
    """With no path, a sheet of the data file itself."""
    grids: dict[str, _Pick] = Field(default={})
    """Columns from grids of the data file itself, each with its pick."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.path or self.sheet) == bool(self.grids):
            raise ValueError("give a path or a sheet, or else columns with the grids that hold them.")
        if None in self.grids.values():
            raise ValueError("give each column the title of its grid, as in {sample: Well ID}.")
        return self


def _layout_keys(raw: Any) -> Any:
    if isinstance(raw, str):
        return {"path": raw}
    if isinstance(raw, dict) and not raw.keys() & Layout.model_fields.keys():
        return {"grids": raw}
    return raw


AnyLayout = Annotated[Layout, BeforeValidator(_layout_keys, json_schema_input_type=str | Layout | dict[str, _Pick])]


class Wide(Spec):
    keep: Names = Field(default=[])
    """The columns that are not stacked."""
    columns: Names = Field(default=[])
    """The columns to stack. The default is all but those under keep."""
    names: Annotated[str, Field(min_length=1)] = "group"
    """The new column that holds the headers."""
    values: Annotated[str, Field(min_length=1)] = "value"

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        no_repeats([*self.keep, *self.columns])
        if self.names == self.values or {self.names, self.values} & set(self.keep):
            raise ValueError("names and values are two new columns, and each needs a name of its own.")
        return self


class DerivedColumn(Spec):
    value: Annotated[str, AfterValidator(_over_rows)]
    per: Names | None = None
    """The groups that an aggregate covers. The default is each plate and time; [] is the whole file."""


AnyDerivedColumn = Annotated[DerivedColumn, shorthand_for("value", str | DerivedColumn)]


class Controls(Spec):
    response: Annotated[str, Field(min_length=1)]
    """The column to normalise."""
    zero: _Condition
    hundred: _Condition | None = None
    per: Names | None = None
    """The groups that have controls of their own. The default is each plate and time; [] is the whole file."""

    @property
    def column(self) -> str:
        return "percent" if self.hundred else "net"
