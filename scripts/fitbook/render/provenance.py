"""The sections that account for the input: its rows, its hashes, and the settings and versions used."""

import json
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import yaml

from fitbook.config.datasets import Dataset
from fitbook.load.dataset import Origin
from fitbook.load.needs import request_for
from fitbook.render.document import Block, Listing, Paragraph
from fitbook.render.tabulate import tabulate, whole, words
from fitbook.tables import COLUMNS, Row
from fitbook.versions import versions
from fitbook.words import fold, listing, sentence


def data_blocks(origin: Origin, ledger: list[Row], dropped: list[Row]) -> list[Block | None]:
    names = [words("Group", "group"), words("Model", "model")]
    counts = [whole(sentence(key.replace("_", " ")), key) for key in COLUMNS["ledger"][3:]]
    reasons = {
        "excluded": "Excluded: {}",
        "missing": "No value for {}",
        "zero_weight": "Weight zero",
        "removed": "Flagged as an outlier",
    }
    merged: dict[tuple[int, str], list[str]] = {}
    for row in dropped:
        if row["reason"] in reasons:
            merged.setdefault((row["row"], reasons[row["reason"]].format(row["detail"])), []).append(
                row.get("model", "")
            )
    rows = [
        {"row": row, "reason": reason, "models": listing(filter(None, models), 5)}
        for (row, reason), models in sorted(merged.items())
    ]
    always = ("Read", "Missing", "Flagged", "Used")
    counts = [column for column in counts if column.header in always or any(column.cell(row) != "0" for row in ledger)]
    return [
        Paragraph("How the file was read: " + " ".join(origin.notes)) if origin.notes else None,
        tabulate(
            "Every row accounted for",
            ledger,
            [*names, *counts],
            "Flagged rows count as used unless they were removed.",
            "ledger",
        ),
        tabulate(
            "Rows left out",
            rows,
            [whole("Row", "row"), words("Reason", "reason"), words("Models", "models")],
            "Rows count the file's data rows from 1.",
            "dropped",
        ),
    ]


def _without_folders(value: Any) -> Any:
    """A report must be the same wherever its files lie."""
    if not isinstance(value, dict):
        return value
    return {
        key: PurePath(part).name
        if key in ("path", "predict", "templates") and isinstance(part, str)
        else _without_folders(part)
        for key, part in value.items()
    }


@lru_cache(maxsize=8)
def _as_yaml(settings: str) -> str:
    return yaml.dump(
        json.loads(settings),
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=96,
    ).strip()


def _keep_what_is_used(settings: dict[str, Any], dataset: Dataset, levels: dict[str, set[str]]) -> None:
    """Settings that many datasets share can name columns that this one does not use, and levels that it filters out."""
    request = request_for(dataset.spec)
    used = {fold(name) for name in (*request.wanted, *request.optional)}
    if labels := settings.pop("labels", None):
        settings["labels"] = {name: label for name, label in labels.items() if fold(name) in used}
    for name, listed in settings.get("factors", {}).items() if dataset.spec.filter else ():
        listed[:] = [level for level in listed if fold(level) in levels.get(name, ())]


def provenance_blocks(dataset: Dataset, origin: Origin) -> list[Block | None]:
    spec = dataset.spec.model_dump(mode="json", exclude_defaults=True, exclude={"path", "name"})
    spec["outliers"] = dataset.spec.outliers.model_dump()
    _keep_what_is_used(spec, dataset, origin.levels)
    for name, model in dataset.spec.models.items():
        spec["models"][name] = {"family": model.family} | spec["models"][name]
    settings = _without_folders(dataset.settings.model_dump(exclude_none=True) | spec)
    return [
        Listing("\n".join(f"SHA-256 of {PurePath(path).name}\n  {digest}" for path, digest in origin.digests.items())),
        Listing(_as_yaml(json.dumps(settings))),
        Paragraph(
            "Settings not shown have their defaults. Versions: "
            f"{', '.join(f'{name} {version}' for name, version in versions().items())}.",
            "note",
        ),
    ]
