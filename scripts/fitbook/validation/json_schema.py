"""The config's JSON schema: the models' own, widened by the shorthands that validation accepts."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from fitbook.config.base import Spec
from fitbook.config.schema import Config
from fitbook.families import FAMILIES

_SCALAR = {"type": ["string", "number", "boolean"]}
_SHORTHANDS: dict[tuple[str, str], list[dict[str, Any]]] = {
    ("ModelSpec", "unknowns"): [{"type": ["string", "boolean", "array"]}],
    ("Config", "paper"): [{"enum": ["A4", "Letter"]}],
    ("DatasetSpec", "require"): [_SCALAR],
    **{("ModelSpec", key): [_SCALAR] for key in ("require", "ed", "ed_absolute")},
    ("Correlations", "methods"): [_SCALAR],
    ("Config", "formats"): [{"enum": ["html", "pdf", "xlsx", "png"]}],
}


def _text_as_typed(node: Any) -> Any:
    """An editor reads 010 and no as a number and a boolean, where fitbook keeps the text."""
    if isinstance(node, list):
        return [_text_as_typed(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _text_as_typed(value) for key, value in node.items() if key != "title"}
    return node | _SCALAR if node.get("type") == "string" and "enum" not in node else node


def _descriptions(spec: type[Spec]) -> Iterator[tuple[str, str]]:
    """Each key that has a docstring, with that. Pydantic could read them, but would do so at every start."""
    for owner in spec.__mro__[: spec.__mro__.index(Spec)]:
        (definition,) = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for pair in pairwise(definition.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield spec.model_fields[name].alias or name, inspect.cleandoc(text)


def json_schema() -> str:
    schema = _text_as_typed(Config.model_json_schema())
    parts = schema["$defs"] | {"Config": schema}
    specs: list[type[Spec]] = [Config, *Spec.__subclasses__()]
    for spec in specs:
        for key, text in _descriptions(spec) if spec.__name__ in parts else ():
            keys = parts[spec.__name__]["properties"]
            keys[key] = dict(sorted([*keys[key].items(), ("description", text)]))
    parts["ModelSpec"]["properties"]["family"] |= {"enum": list(FAMILIES), "type": "string"}
    for (owner, key), others in _SHORTHANDS.items():
        own = parts[owner]["properties"][key]
        parts[owner]["properties"][key] = {"description": own.pop("description", key), "anyOf": [own, *others]}
    schema["properties"]["defaults"] = {"$ref": "#/$defs/DatasetSpec"}
    return json.dumps(
        {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fitbook config", **schema}, indent=2
    )
