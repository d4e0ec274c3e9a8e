"""The config's JSON schema: the models' own, widened by the shorthands that validation accepts."""

import json
from typing import Any, get_args

from fitbook.config.outliers import OutlierRule
from fitbook.config.schema import Config
from fitbook.families import FAMILIES

_SCALAR = {"type": ["string", "number", "boolean"]}
_SHORTHANDS: dict[tuple[str, str], list[dict[str, Any]]] = {
    ("DatasetSpec", "outliers"): [{"enum": list(get_args(OutlierRule))}],
    ("ModelSpec", "unknowns"): [{"type": ["string", "boolean", "array"]}],
    ("Config", "paper"): [{"enum": ["A4", "Letter"]}],
    **{("DatasetSpec", key): [_SCALAR] for key in ("by", "missing", "require")},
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


def json_schema() -> str:
    schema = _text_as_typed(Config.model_json_schema())
    parts = schema["$defs"] | {"Config": schema}
    parts["ModelSpec"]["properties"]["family"] |= {"enum": list(FAMILIES), "type": "string"}
    for (owner, key), others in _SHORTHANDS.items():
        own = parts[owner]["properties"][key]
        parts[owner]["properties"][key] = {"description": own.pop("description", key), "anyOf": [own, *others]}
    models = parts["DatasetSpec"]["properties"]["models"]
    models["additionalProperties"] = {"anyOf": [models["additionalProperties"], {"type": "string"}]}
    schema["properties"]["defaults"] = {"$ref": "#/$defs/DatasetSpec"}
    return json.dumps(
        {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fitbook config", **schema}, indent=2
    )
