"""The summarize stage: join the published datasets' tables, and write the index and the run's record."""

import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fitbook import __version__
from fitbook.config.schema import Config
from fitbook.pipeline.manifest import Manifest
from fitbook.pipeline.output import Output
from fitbook.pipeline.plan import Run, restore
from fitbook.render.csv_tables import table_text
from fitbook.summarize.index import index_page
from fitbook.tables import COMBINED
from fitbook.versions import versions

Entry = dict[str, Any]


def _entry(output: Output, name: str, path: str, error: str | None) -> Entry:
    manifest = output.manifest(name)
    files = manifest.files if manifest else {}
    entry = {
        "name": name,
        "path": path,
        "report": next((f for f in ("report.html", "report.pdf") if f in files), None),
    }
    if manifest and not error:
        return entry | {"outdated": False, "pdf": "report.pdf" in files and "report.html" in files} | manifest.overview
    # Whatever its folder holds is from an earlier run, so none of its numbers may be used.
    problems = [error or "Its results were deleted during the run."]
    failure = {
        "status": "failed",
        "problems": problems,
        "rows": 0,
        "result": "",
        "warnings": 0,
        "estimates": [],
        "tables": [],
    }
    return entry | failure | {"outdated": bool(manifest), "pdf": False}


def _join_tables(output: Output, entries: list[Entry], staged: Path) -> None:
    (staged / "tables").mkdir(exist_ok=True)
    for table in COMBINED:
        header = table_text(table, "", [])
        with (staged / "tables" / f"{table}.csv").open("wb") as joined:
            joined.write(header)
            for entry in entries:
                if table in entry["tables"]:
                    with open(f"{output.root}/datasets/{entry['name']}/tables/{table}.csv", "rb") as own:  # noqa: PTH123
                        own.seek(len(header))
                        shutil.copyfileobj(own, joined)
                elif table == "status":
                    row = {"status": "failed", "message": entry["problems"][0]}
                    joined.write(table_text(table, entry["name"], [row])[len(header) :])


def _record(run: Run, config: Config, entries: list[Entry]) -> str:
    kept = ("name", "path", "sha256", "side_files", "status", "warnings", "problems", "result")
    record = {
        "fitbook": __version__,
        "started": run.started,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "redone": sum(batch.datasets for batch in run.batches),
        "versions": versions(),
        "config": config.model_dump(mode="json"),
        "datasets": [{key: entry.get(key) for key in kept} for entry in entries],
    }
    return json.dumps(record, indent=1)


def _link_gallery(output: Output, entries: list[Entry], gallery: Path) -> None:
    """`snakemake --report` collects what a rule declares, so it is given links to the published files."""
    gallery.mkdir(parents=True, exist_ok=True)
    root = os.path.relpath(output.root.resolve(), gallery.resolve())
    for table in COMBINED:
        (gallery / f"{table}.csv").symlink_to(f"{root}/tables/{table}.csv")
    for entry in entries:
        if entry["report"]:
            name = entry["name"].replace("{", "(").replace("}", ")") + Path(entry["report"]).suffix
            if not (gallery / name).is_symlink():
                (gallery / name).symlink_to(f"{root}/datasets/{entry['name']}/{entry['report']}")


def summarize(run: Run, listing: Path, unpublished: dict[str, str], gallery: Path | None) -> None:
    config, datasets = restore(listing)
    output, staged = run.output, run.output.staging(run.token, "summary")
    with output.publishing(run.token):
        entries = [_entry(output, name, path, unpublished.get(name)) for name, path in datasets]
        _join_tables(output, entries, staged)
        if config.formats:
            (staged / "index.html").write_bytes(index_page(entries, config.settings).encode())
        manifest = Manifest(run.fingerprint)
        manifest.record(staged)
        (staged / "run.json").write_text(_record(run, config, entries))
        manifest.files["run.json"] = None  # it holds times, and nothing else may differ between equal runs
        output.publish_summary(staged, manifest)
        for folder in output.removed({name for name, _ in datasets}) if run.command == "run" else ():
            output.remove(folder)
        if gallery:
            _link_gallery(output, entries, gallery)
        output.finish()
