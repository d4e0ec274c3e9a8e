"""Fetch the published results that a dataset with `from` reads."""

import hashlib
from collections.abc import Collection
from contextlib import suppress

from fitbook.config.datasets import Dataset
from fitbook.errors import DataError
from fitbook.pipeline.fingerprint import Item, lineage_of
from fitbook.prepare.dataset import Loader
from fitbook.prepare.groups import Groups
from fitbook.prepare.name_parts import name_cells
from fitbook.prepare.source_rows import CARRIED, SourceRow, decode_carried, failed_source
from fitbook.publish.manifest import entry_for
from fitbook.publish.output import Output
from fitbook.publish.published import published


def _fetch(output: Output, name: str) -> tuple[bytes, str]:
    """What the source hands on, if anything, and its fingerprint. With none, the reader is redone in the next run."""
    manifest = published(output, name)
    if not manifest:
        return b"", ""
    if CARRIED not in manifest.files:
        return b"", manifest.fingerprint
    try:
        content = (output.folder(name) / CARRIED).read_bytes()
    except OSError:
        return b"", ""
    return (content, manifest.fingerprint) if entry_for(content) == manifest.files[CARRIED] else (b"", "")


def _rows(reader: Dataset, source: Dataset, content: bytes) -> list[SourceRow]:
    wanted = reader.spec.sources
    assert wanted
    rows = decode_carried(content, wanted.model, wanted.table) if content else [failed_source(source.name)]
    # The name's parts need nothing of the source, so that even one that failed has its place in time.
    with suppress(DataError):
        parts = name_cells(source)
        for row in rows:
            row.keys = parts | row.keys
    return rows


def load_sources(loader: Loader, item: Item, output: Output, unpublished: Collection[str]) -> Groups:
    """`unpublished` sources failed in this run, and what their folders hold is from an earlier one."""
    rows: list[SourceRow] = []
    fingerprints = []
    digest = hashlib.sha256()
    for source in item.sources:
        content, fingerprint = (b"", "") if source.name in unpublished else _fetch(output, source.name)
        rows += _rows(item.dataset, source, content)
        fingerprints.append(fingerprint)
        digest.update(content)
    loader.origin.lineage = lineage_of(fingerprints, item.is_incomplete)
    if item.is_incomplete:
        raise DataError("A data folder cannot be listed, so some of its sources may be missing.")
    loader.origin.digests["the results read"] = digest.hexdigest()
    return loader.from_sources(rows)
