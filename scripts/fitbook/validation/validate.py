"""Turn raw keys and values into a Config, or into messages that name the key, the value and the choices."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fitbook.config.base import Spec
from fitbook.config.chaining import Acknowledgement, Sources
from fitbook.config.model import ModelSpec, Tolerance, TypedUnknown, Unknowns
from fitbook.config.outliers import Outliers
from fitbook.config.preparing import Controls, DerivedColumn, Exclusion, Layout, Wide
from fitbook.config.schema import Config, Correlations, DatasetSpec
from fitbook.config.yaml_text import Location, read_yaml
from fitbook.errors import ConfigError
from fitbook.validation.family_rules import RegisteredFamilies
from fitbook.words import quote, suggest

_ITEMS: dict[object, type[Spec]] = {
    "datasets": DatasetSpec,
    "models": ModelSpec,
    "exclude": Exclusion,
    "values": TypedUnknown,
    "columns": DerivedColumn,
    "acknowledged": Acknowledgement,
}
_SECTIONS: dict[object, type[Spec]] = {"outliers": Outliers, "correlations": Correlations, "unknowns": Unknowns}
_SECTIONS |= {"tolerance": Tolerance, "wide": Wide, "layout": Layout, "controls": Controls, "from": Sources}
_EXPECTED = {
    "model_type": "keys with values",
    "dict_type": "keys with values",
    "list_type": "a list, such as [a, b]",
    "tuple_type": "a pair, such as [0, 100]",
    "string_type": "text",
    "bool_parsing": "true or false",
    "float_parsing": "a number",
    "int_parsing": "a whole number",
}
_COMMA_HINT = " Inside { }, put quotes around a formula that holds a comma."


def _unknown_key(where: Location) -> str:
    padded = (None, None, *where)
    owner = _ITEMS.get(padded[-3]) or _SECTIONS.get(padded[-2]) or Config
    key = str(where[-1])
    keys = [field.alias or name for name, field in owner.model_fields.items()]
    hint = _COMMA_HINT if ")" in key else suggest(key, keys)
    return f"unknown key {quote(key)}.{hint} Valid keys: {', '.join(keys)}."


def _problem(error: Mapping[str, Any]) -> str:
    kind, value = error["type"], error["input"]
    shown = "an empty value" if value is None else quote(value)
    if kind == "extra_forbidden":
        return _unknown_key(error["loc"])
    if kind == "missing":
        return "this key is required."
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind == "literal_error":
        return f"{shown} is not valid. Choose from {error['ctx']['expected'].replace(chr(39), '')}."
    if error["loc"][-1:] == ("anova",):
        return f"{shown} is not valid. Choose from 1, 2 or 3."
    expected = f"Expected {_EXPECTED[kind]}" if kind in _EXPECTED else error["msg"].replace("Input", "It")
    return f"{shown} is not valid. {expected}."


def _place(where: Location, lines: Mapping[Location, int], source: str) -> str:
    if where[:1] == ("datasets",) and where[:3] not in lines and ("defaults", *where[2:3]) in lines and where[2:]:
        where = ("defaults", *where[2:])
    line = next((lines[where[:end]] for end in range(len(where), 0, -1) if where[:end] in lines), None)
    # pydantic adds the name of each member of a union that it tried.
    steps = [step for step in where if step != "str" and not str(step).startswith("list[")]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    return ": ".join(filter(None, [f"{source}, line {line}" if line else source, key]))


def validate(raw: Any, lines: Mapping[Location, int] | None = None, source: str = "") -> Config:
    try:
        return Config.model_validate(raw, context=RegisteredFamilies())
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
    messages = (f"{_place(error['loc'], lines or {}, source)}: {_problem(error)}".lstrip(": ") for error in errors)
    raise ConfigError("\n".join(dict.fromkeys(messages)))


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    raw, lines = read_yaml(path)
    return validate(raw | dict(overrides or {}) if isinstance(raw, dict) else raw, lines, str(path))


def valid_parts(path: Path) -> tuple[Config | None, list[str]]:
    """The config's problems, and what is left of it without the keys, models and datasets that have them."""
    raw, lines = read_yaml(path)
    try:
        return validate(raw, lines, str(path)), []
    except ConfigError as error:
        problems = str(error).splitlines()
    raw = json.loads(json.dumps(raw))  # aliases share their values, and pruning one must not prune the others
    while True:
        try:
            return Config.model_validate(raw, context=RegisteredFamilies()), problems
        except ValidationError as failure:
            if not _prune(raw, failure.errors()[0]["loc"]):
                return None, problems


def _prune(raw: Any, where: Location) -> bool:
    """Remove the value at this place or, if there is none, the nearest one that holds it."""
    owner = key = None
    for step in where:
        if not (step in raw if isinstance(raw, dict) else isinstance(raw, list) and isinstance(step, int)):
            break
        owner, key, raw = raw, step, raw[step]
    if owner is not None:
        del owner[key]
    return owner is not None
