"""The summarize stage: join the published datasets' tables, and write the index and the run's record."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from fitbook import __version__
from fitbook.config.globs import Unlisted
from fitbook.config.schema import Config
from fitbook.errors import Failure
from fitbook.pipeline.plan import Run
from fitbook.pipeline.work_files import restore
from fitbook.publish.aside import remove_orphan
from fitbook.publish.install import publish_summary, publishing
from fitbook.publish.manifest import Manifest, entry_for
from fitbook.publish.output import Output
from fitbook.publish.published import orphans, published, summary_files
from fitbook.publish.run_record import RUN_RECORD, encode_run_record
from fitbook.render.export.csv_tables import header
from fitbook.render.export.table_parts import Lines, failure_tables, join_tables, printed
from fitbook.render.index import index_page, run_workbook
from fitbook.tables import COMBINED
from fitbook.versions import versions
from fitbook.words import printable

Entry = dict[str, Any]
_HEADERS = {table: header(table) for table in COMBINED}


def _failed_entry(name: str, path: str, problem: str) -> Entry:
    return {
        "name": name,
        "path": path,
        "report": None,
        "pdf": False,
        "outdated": False,
        "status": "failed",
        "problems": [problem],
        "rows": 0,
        "result": "",
        "warnings": 0,
        "estimates": [],
    }


def _own_tables(folder: Path, manifest: Manifest) -> Lines | None:
    """The rows of each table that has any, or None unless every byte is fitbook's."""
    tables = {}
    for table in manifest.overview["tables"]:
        try:
            with open(f"{folder}/tables/{table}.csv", "rb", buffering=0) as file:  # noqa: PTH123 - Path objects are slow
                content = file.read()
        except OSError:
            return None
        if entry_for(content) != manifest.files[f"tables/{table}.csv"]:
            return None
        tables[table] = memoryview(content)[len(_HEADERS[table]) :]
    return tables


def _collect(output: Output, name: str, path: str, problem: str | None) -> tuple[Entry, Lines | None]:
    """A dataset's entry, and its tables if they may be used."""
    manifest = published(output, name)
    files = manifest.files if manifest else {}
    report = next((file for file in ("report.html", "report.pdf") if file in files), None)
    tables = _own_tables(output.folder(name), manifest) if manifest and manifest.overview and not problem else None
    if manifest is None or tables is None:
        problem = problem or "Its results were changed or deleted during the run. The next run redoes them."
        return _failed_entry(name, path, problem) | {"report": report, "outdated": bool(report)}, None
    entry = {"name": name, "path": path, "report": report, "outdated": False}
    return entry | {"pdf": "report.pdf" in files and "report.html" in files} | manifest.overview, tables


def _unlisted_entry(unlisted: Unlisted) -> Entry:
    problem = f"This folder cannot be listed ({unlisted.reason}), so any data in it are missing from these results."
    return _failed_entry(f"{printable(unlisted.folder.name)}/", str(unlisted.folder), problem)


def _join_tables(collected: Iterable[tuple[Entry, Lines | None]], staged: Path) -> tuple[list[Entry], bool]:
    """Returns the entries, and whether all of them had tables."""
    entries = []
    incomplete = []

    def parts() -> Iterator[Lines]:
        for entry, tables in collected:
            entries.append(entry)
            if tables is None:
                incomplete.append(entry)
                tables = printed(entry["name"], failure_tables(Failure(entry["problems"][0]))).whole
            yield tables

    join_tables(staged / "tables", parts())
    return entries, not incomplete


def _mark_acknowledged(entries: list[Entry], run: Run) -> None:
    for entry in entries:
        known = run.acknowledged.get(entry["name"]) if entry["status"] != "ok" else None
        entry["acknowledged"] = known.reason if known and known.holds else None
        entry["lapsed"] = bool(known and not known.holds)


def _run_record(run: Run, config: Config, entries: list[Entry]) -> bytes:
    kept = (
        "name",
        "path",
        "sha256",
        "side_files",
        "status",
        "warnings",
        "problems",
        "result",
        "acknowledged",
        "lapsed",
    )
    record = {
        "fitbook": __version__,
        "started": run.started,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "redone": sum(batch.datasets for batch in run.batches),
        "versions": versions(),
        "config": config.model_dump(mode="json"),
        "datasets": [{key: entry.get(key) for key in kept} for entry in entries],
    }
    return encode_run_record(record)


def _link_gallery(output: Output, entries: list[Entry], gallery: Path) -> None:
    """`snakemake --report` collects what a rule declares, so it is given links to the published files."""
    gallery.mkdir(parents=True, exist_ok=True)
    root = os.path.relpath(output.root.resolve(), gallery.resolve())
    for table in COMBINED:
        (gallery / f"{table}.csv").symlink_to(f"{root}/tables/{table}.csv")
    for entry in entries:
        if entry["report"] and (output.folder(entry["name"]) / entry["report"]).exists():
            name = entry["name"].replace("{", "(").replace("}", ")") + Path(entry["report"]).suffix
            if not (gallery / name).is_symlink():
                (gallery / name).symlink_to(f"{root}/datasets/{entry['name']}/{entry['report']}")


def summarize(run: Run, listing: Path, unpublished: dict[str, str], gallery: Path | None) -> None:
    config, datasets = restore(listing)
    output, staged = run.output, run.output.staging(run.token, "summary")
    with publishing(output, run.token):
        own = (_collect(output, name, path, unpublished.get(name)) for name, path in datasets)
        entries, complete = _join_tables(chain(own, ((_unlisted_entry(each), None) for each in run.unlisted)), staged)
        _mark_acknowledged(entries, run)
        if "xlsx" in config.formats:
            (staged / "results.xlsx").write_bytes(run_workbook(staged / "tables", entries, config.settings))
        if "index.html" in summary_files(config.formats):
            (staged / "index.html").write_bytes(index_page(entries, config.settings).encode())
        manifest = Manifest(run.fingerprint if complete else "")
        manifest.record(staged)
        (staged / RUN_RECORD).write_bytes(_run_record(run, config, entries))
        manifest.files[RUN_RECORD] = None
        publish_summary(output, staged, manifest)
        # What seems to be gone may lie in a folder that could not be listed.
        if run.command == "run" and not run.unlisted:
            for name, orphan in orphans(output, {name for name, _ in datasets}).items():
                remove_orphan(output, name, orphan)
        if gallery:
            _link_gallery(output, entries, gallery)
        output.finish()
