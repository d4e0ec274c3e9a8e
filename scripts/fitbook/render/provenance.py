"""The sections that account for the input: its rows, its hashes, and the settings and versions used."""

import json
from functools import lru_cache
from operator import attrgetter, itemgetter
from pathlib import PurePath
from typing import Any

import yaml

from fitbook.config.datasets import Dataset
from fitbook.load.needs import request_for
from fitbook.prepare.dataset import Origin
from fitbook.render.document import Block, Listing, Paragraph
from fitbook.render.tabulate import tabulate, whole, words
from fitbook.results.accounts import Ledger, Reason
from fitbook.tables import COLUMNS
from fitbook.versions import versions
from fitbook.words import fold, listing, sentence

_REASONS = {
    Reason.EXCLUDED: "Excluded: {}",
    Reason.MISSING: "No value for {}",
    Reason.BEYOND_RANGE: "{}",
    **dict.fromkeys((Reason.SOURCE_FLAGGED, Reason.SOURCE_REJECTED, Reason.SOURCE_FAILED), "{}"),
    Reason.ZERO_WEIGHT: "Weight zero",
    Reason.REMOVED: "Flagged as an outlier",
}
_ALWAYS_SHOWN = ("read", "missing", "flagged", "used")


def _ledger_table(ledgers: list[Ledger]) -> Block:
    columns = [words("Group", attrgetter("group")), words("Model", attrgetter("model"))]
    for name in COLUMNS["ledger"][3:]:
        if name in _ALWAYS_SHOWN or any(map(attrgetter(name), ledgers)):
            columns.append(whole(sentence(name.replace("_", " ")), attrgetter(name)))
    note = "Flagged rows count as used unless they were removed."
    return tabulate("Every row accounted for", ledgers, columns, note, "ledger")


def _dropped_table(ledgers: list[Ledger], has_file: bool) -> Block:
    models: dict[tuple[int, str], list[str]] = {}
    wells = {dropped.row: dropped.well for ledger in ledgers for dropped in ledger.dropped}
    for ledger in ledgers:
        for dropped in ledger.dropped:
            if dropped.reason in _REASONS:
                models.setdefault((dropped.row, _REASONS[dropped.reason].format(dropped.detail)), []).append(
                    ledger.model
                )
    columns = [
        words("Well", lambda key: wells[key[0]]),
        whole("Row", lambda key: None if wells[key[0]] else key[0]),
        words("Reason", itemgetter(1)),
        words("Models", lambda key: listing(filter(None, models[key]), 5)),
    ]
    note = "" if all(wells.values()) or not has_file else "Rows count the file's data rows from 1."
    return tabulate("Rows left out", sorted(models), columns, note, "dropped")


def data_blocks(origin: Origin, ledgers: list[Ledger]) -> list[Block | None]:
    notes = (
        Paragraph(f"How the {'results were' if origin.sources else 'file was'} read: " + " ".join(origin.notes))
        if origin.notes
        else None
    )
    return [notes, _ledger_table(ledgers), _dropped_table(ledgers, not origin.sources)]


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
    if dataset.spec.filter and (firsts := settings.pop("reference", None)):
        settings["reference"] = {name: first for name, first in firsts.items() if fold(first) in levels.get(name, ())}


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
