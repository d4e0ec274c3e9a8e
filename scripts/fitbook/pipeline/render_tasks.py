"""The tasks of the render stage: draw a dataset's pages, join its parts' tables, and publish its folder."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from fitbook.config.datasets import Dataset
from fitbook.diagnose.dataset import diagnose_dataset
from fitbook.diagnose.multiplicity import adjusted
from fitbook.errors import Failure
from fitbook.pipeline.fingerprint import Item, hash_of
from fitbook.pipeline.part_tasks import Diagnosed, Loaded
from fitbook.pipeline.parts import Extent
from fitbook.pipeline.plan import Run
from fitbook.pipeline.work_files import WorkFiles
from fitbook.prepare.dataset import Origin
from fitbook.prepare.source_rows import CARRIED, write_carried
from fitbook.publish.install import publish_dataset, publishing
from fitbook.publish.logs import write_log
from fitbook.publish.manifest import Manifest
from fitbook.publish.outdated import keep_last_good, mark_in_place
from fitbook.publish.published import published
from fitbook.render.export.csv_tables import header
from fitbook.render.export.prepared_tables import write_data
from fitbook.render.export.table_parts import add_own_rows, failure_tables, join_tables, printed
from fitbook.render.gallery import GalleryPage
from fitbook.render.overview import Summary, overview, problem_lines
from fitbook.render.stage import Drawn, write_gallery_page, write_page, write_report, write_workbook
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import State, Status
from fitbook.results.series import Series
from fitbook.results.tidy import Tables
from fitbook.tables import PREPARED


@dataclass
class Staged:
    """What publishing needs to know of a staged folder."""

    entry: dict[str, Any]  # for the index
    troubled: list[Status]
    digests: dict[str, str]  # these two are as in Origin
    lineage: str
    gallery: list[int]  # the numbers of the gallery's pages that are still to be drawn


def _table_parts(files: WorkFiles, parts: list[Diagnosed]) -> Iterator[dict[str, bytes]]:
    tables = parts[0].tests if parts else ()
    p_adjusted = {table: adjusted([part.tests[table] for part in parts]) for table in tables}
    for number in range(len(parts)):
        own = {table: columns[number] for table, columns in p_adjusted.items()}
        yield files.restore("diagnose", f"tables-{number}").completed(own)


def _write_tables(
    files: WorkFiles, dataset: Dataset, loaded: Loaded, parts: list[Diagnosed], staging: Path
) -> list[str]:
    """Returns the names of those that have rows."""
    folder = staging / "tables"
    last = failure_tables(loaded.failure) if loaded.failure else Tables()
    add_own_rows(last, dataset, loaded.origin)
    filled = join_tables(folder, chain(_table_parts(files, parts), [printed(dataset.name, last).whole]))
    with (folder / "observations.csv").open("wb") as file:
        file.write(header("observations"))
        for number in range(len(parts)):
            with files.path("diagnose", f"observations-{number}").open("rb") as lines:
                shutil.copyfileobj(lines, file)
    if loaded.origin.prepared:
        with (folder / f"{PREPARED}.csv").open("wb") as file:
            write_data(file, dataset.name, loaded.origin.prepared)
    if parts and dataset.spec.models:
        with (staging / CARRIED).open("wb") as file:
            write_carried(file, [part.carried for part in parts])
    return filled


def _for_main_page(groups: list[GroupFindings]) -> list[GroupFindings]:
    """It holds all groups at once, and of their series it draws only the trends."""
    for model in (model for group in groups for model in group.models):
        if model.series:
            model.series = Series(model.series.trends)
    return groups


def _write_report(
    files: WorkFiles, dataset: Dataset, loaded: Loaded, extent: Extent, filled: list[str], staging: Path
) -> Drawn:
    restored = (files.restore("diagnose", f"page-{number}") for number in range(1, extent.pages + 1))
    pages = list(map(_for_main_page, restored) if extent.pages > 1 else restored)
    findings = diagnose_dataset(dataset, loaded.origin, [group for page in pages for group in page], loaded.failure)
    return write_report(staging, dataset, loaded.origin, pages, findings, filled)


def _stage(files: WorkFiles, dataset: Dataset, loaded: Loaded, extent: Extent, staging: Path) -> Staged:
    """Write all of the dataset's files but its further pages."""
    origin = loaded.origin
    parts: list[Diagnosed] = [files.restore("diagnose", f"summary-{number}") for number in range(extent.parts)]
    summary = Summary(statuses=[Status.failed(loaded.failure)] if loaded.failure else [])
    for part in parts:
        summary.extend(part.summary)
    filled = _write_tables(files, dataset, loaded, parts, staging)
    charts: list[dict[str, Any]] = []
    further: list[GalleryPage] = []
    if dataset.settings.draws:
        charts, further = _write_report(files, dataset, loaded, extent, filled, staging)
    for page in further:
        files.save("render", f"gallery-{page.number}", page)
    entry = overview(dataset, origin.rows, summary)
    entry["charts"] = charts
    entry["tables"] = filled
    entry["has_results"] = "models" in filled or "correlations" in filled or entry["status"] == State.OK
    entry["sha256"] = origin.digests.get(str(dataset.path))
    entry["side_files"] = {Path(path).name: digest for path, digest in list(origin.digests.items())[1:]}
    if "xlsx" in dataset.settings.formats:
        write_workbook(staging, dataset, origin, entry, summary)
    troubled = [status for status in summary.statuses if status.status is not State.OK or status.failure]
    return Staged(entry, troubled, origin.digests, origin.lineage, [page.number for page in further])


def _origin(run: Run, item: Item) -> str:
    place = "" if item.dataset.spec.sources else os.path.relpath(item.dataset.path, run.output.root)
    return hash_of([run.command, run.owner, place])[:16]


def _publish(run: Run, item: Item, staged: Staged, staging: Path) -> None:
    output = run.output
    name = item.dataset.name
    entry = staged.entry
    failures = [status.failure for status in staged.troubled if status.failure]
    is_final = not any(failure.transient for failure in failures)
    fingerprint = item.fingerprint(staged.digests, staged.lineage) if is_final else ""
    manifest = Manifest(fingerprint, {}, run.command, entry, name=name, origin=_origin(run, item))
    if not entry["has_results"]:
        with publishing(output, run.token):
            previous = published(output, name)
        if previous and previous.command == run.command and previous.origin in (manifest.origin, ""):
            entry["outdated"] = keep_last_good(output.folder(name), previous, staging, entry["problems"][0])
    manifest.record(staging)
    with publishing(output, run.token):
        write_log(output, name, problem_lines(staged.troubled, with_hints=True), failures)
        publish_dataset(output, staging, manifest)


def draw_main(files: WorkFiles, dataset: Dataset, extent: Extent, staging: Path) -> list[int]:
    """All that needs every group, if there are several pages. Returns the numbers of the gallery's other pages."""
    staged = _stage(files, dataset, files.restore("load", "origin"), extent, staging)
    files.save("render", "staged", staged)
    return staged.gallery


def draw_page(files: WorkFiles, dataset: Dataset, extent: Extent, staging: Path, number: int) -> None:
    write_page(staging, dataset, number, files.restore("diagnose", f"page-{number}"), extent.groups, extent.pages)


def draw_gallery_page(files: WorkFiles, dataset: Dataset, staging: Path, number: int) -> None:
    write_gallery_page(staging, dataset, files.restore("render", f"gallery-{number}"))


def publish_drawn(run: Run, item: Item, files: WorkFiles, staging: Path) -> None:
    """Once the three tasks above are done."""
    _publish(run, item, files.restore("render", "staged"), staging)


def publish(run: Run, item: Item, files: WorkFiles, extent: Extent, staging: Path) -> None:
    """For a dataset with one page or none, the whole stage."""
    _publish(run, item, _stage(files, item.dataset, files.restore("load", "origin"), extent, staging), staging)


def publish_failure(run: Run, item: Item, files: WorkFiles, failure: Failure, staging: Path) -> None:
    """For a crash, a hang or a broken template."""
    shutil.rmtree(staging)
    staging.mkdir()
    _publish(run, item, _stage(files, item.dataset, Loaded(Origin(), failure), Extent(), staging), staging)


def give_up(run: Run, item: Item, failure: Failure) -> None:
    """Not even the failure could be published."""
    with publishing(run.output, run.token):
        write_log(run.output, item.dataset.name, [failure.with_hint], [failure])
        mark_in_place(run.output, item.dataset.name, _origin(run, item), failure.message)
