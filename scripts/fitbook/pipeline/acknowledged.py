"""Known failures that stay out of the exit status, for as long as their input is the one that was acknowledged."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fitbook.config.chaining import Acknowledgement
from fitbook.pipeline.fingerprint import Item, hash_of
from fitbook.publish.manifest import write_atomically
from fitbook.publish.output import Output


class Acknowledged(NamedTuple):
    reason: str
    first_input: str  # a hash of the dataset's input when a run first met this reason
    holds: bool


def _record(output: Output) -> Path:
    return output.private / "acknowledged.json"


def _first_inputs(output: Output) -> dict[tuple[str, str], str]:
    """By dataset and reason."""
    try:
        return {(name, reason): first for name, reason, first in json.loads(_record(output).read_bytes())}
    except (OSError, ValueError, TypeError):
        return {}


def _inputs(items: Sequence[Item]) -> dict[str, str]:
    """Of the files alone, and for `from` those of all its sources. Neither settings nor versions count."""
    inputs: dict[str, str] = {}
    for item in sorted(items, key=lambda item: item.wave):
        of_sources = [(source.name, inputs[source.name]) for source in item.sources]
        inputs[item.dataset.name] = hash_of([*item.digests.values(), *of_sources])
    return inputs


def acknowledgements(
    entries: Sequence[Acknowledgement], items: Sequence[Item], output: Output
) -> dict[str, Acknowledged]:
    if not entries:
        return {}
    inputs = _inputs(items)
    recorded = _first_inputs(output)
    found = {}
    for entry in entries:
        present = inputs.get(entry.dataset, "")
        first = recorded.get((entry.dataset, entry.reason), present)
        found[entry.dataset] = Acknowledged(entry.reason, first, first == present)
    return found


def remember(acknowledged: dict[str, Acknowledged], output: Output) -> None:
    """Call with the lock held."""
    if acknowledged:
        rows = [[name, each.reason, each.first_input] for name, each in acknowledged.items()]
        write_atomically(_record(output), json.dumps(rows).encode())
    else:
        _record(output).unlink(missing_ok=True)
