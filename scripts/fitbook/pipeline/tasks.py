"""What a worker can be asked to do. Each task reads and writes work files."""

import math
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from fitbook.diagnose.dataset import diagnose_dataset
from fitbook.errors import DataError, Failure
from fitbook.pipeline.fingerprint import Item, hash_of
from fitbook.pipeline.parts import page_size
from fitbook.pipeline.plan import Run, restore, save
from fitbook.pipeline.sources import load_sources
from fitbook.pipeline.stages import STEPS, Part, into_parts, quiet_numerics
from fitbook.pipeline.summary import summarize
from fitbook.prepare.dataset import Loader, Origin
from fitbook.publish.install import publish_dataset, publishing
from fitbook.publish.logs import write_log
from fitbook.publish.manifest import Manifest
from fitbook.publish.outdated import keep_last_good, mark_in_place
from fitbook.publish.output import Output
from fitbook.publish.published import published
from fitbook.render.overview import problem_lines
from fitbook.render.stage import write_dataset, write_page

__all__ = ["advance", "give_up", "load", "publish", "publish_failure", "quiet_numerics", "render_pages", "summarize"]


def load(item: Item, stem: Path, output: Output, unpublished: Collection[str]) -> int:
    """Returns the number of parts."""
    loader = Loader(item.dataset)
    try:
        groups = load_sources(loader, item, output, unpublished) if item.dataset.spec.sources else loader.from_file()
        parts = into_parts(item.dataset, loader.origin, groups)
    except DataError as error:
        parts = [Part(item.dataset, loader.origin, failure=Failure.of(error))]
    for number, part in enumerate(parts):
        save(Path(f"{stem}-{number}"), part)
    return len(parts)


def advance(step: str, source: Path, target: Path) -> list[Failure]:
    """Returns the failures that are no fault of the data."""
    part = restore(source)
    before = part.failures()
    STEPS[step](part)
    save(target, part)
    return [failure for failure in part.failures() - before if failure.transient]


def render_pages(source: Path, staged: Path) -> None:
    part = restore(source)
    size = page_size(part.dataset.spec)
    total_pages = math.ceil(part.total_groups / size)
    for number, page in enumerate(part.pages() if total_pages > 1 else [], part.start // size + 1):
        write_page(staged, part.dataset, number, page, part.total_groups, total_pages)


def _origin(run: Run, item: Item) -> str:
    place = "" if item.dataset.spec.sources else os.path.relpath(item.dataset.path, run.output.root)
    return hash_of([run.command, run.owner, place])[:16]


def _publish(run: Run, item: Item, parts: list[Part], staged: Path) -> None:
    first, output, name = parts[0], run.output, item.dataset.name
    assert first.origin
    pages = [page for part in parts for page in part.pages()]
    findings = diagnose_dataset(item.dataset, first.origin, [group for page in pages for group in page], first.failure)
    overview = write_dataset(staged, item.dataset, first.origin, pages, findings)
    read = first.origin.digests
    overview["sha256"] = read.get(str(item.dataset.path))
    overview["side_files"] = {Path(path).name: digest for path, digest in list(read.items())[1:]}
    statuses = findings.statuses
    failures = [status.failure for status in statuses if status.failure]
    fingerprint = "" if any(failure.transient for failure in failures) else item.fingerprint(read, first.origin.lineage)
    manifest = Manifest(fingerprint, {}, run.command, overview, name=name, origin=_origin(run, item))
    if not overview["has_results"]:
        with publishing(output, run.token):
            previous = published(output, name)
        if previous and previous.command == run.command and previous.origin in (manifest.origin, ""):
            overview["outdated"] = keep_last_good(output.folder(name), previous, staged, overview["problems"][0])
    manifest.record(staged)
    with publishing(output, run.token):
        write_log(output, name, problem_lines(statuses, with_hints=True), failures)
        publish_dataset(output, staged, manifest)


def publish(run: Run, item: Item, sources: list[Path], staged: Path) -> None:
    _publish(run, item, [restore(source) for source in sources], staged)


def publish_failure(run: Run, item: Item, failure: Failure, staged: Path) -> None:
    """For a crash, a hang or a broken template."""
    shutil.rmtree(staged)
    staged.mkdir()
    _publish(run, item, [Part(item.dataset, Origin(), failure=failure)], staged)


def give_up(run: Run, item: Item, failure: Failure) -> None:
    """Not even the failure could be published."""
    with publishing(run.output, run.token):
        write_log(run.output, item.dataset.name, [failure.with_hint], [failure])
        mark_in_place(run.output, item.dataset.name, _origin(run, item), failure.message)
