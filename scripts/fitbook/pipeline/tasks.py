"""What a worker can be asked to do. Each task reads and writes work files."""

import shutil
from pathlib import Path

from fitbook.errors import DataError
from fitbook.load.dataset import Loader, Origin
from fitbook.pipeline.fingerprint import Item
from fitbook.pipeline.manifest import Manifest
from fitbook.pipeline.outdated import keep_last_good
from fitbook.pipeline.plan import Run, restore, save
from fitbook.pipeline.stages import STEPS, Part, into_parts, quiet_numerics
from fitbook.render.stage import write_dataset, write_page
from fitbook.summarize.stage import summarize

__all__ = ["advance", "load", "publish", "publish_failure", "quiet_numerics", "render_page", "summarize"]


def load(item: Item, stem: Path) -> int:
    loader = Loader(item.dataset)
    try:
        parts = into_parts(item.dataset, loader.origin, loader.from_file())
    except DataError as error:
        parts = [Part(item.dataset, loader.origin, error=str(error))]
    for number, part in enumerate(parts):
        save(Path(f"{stem}-{number}"), part)
    return len(parts)


def advance(step: str, source: Path, target: Path) -> None:
    part = restore(source)
    STEPS[step](part)
    save(target, part)


def render_page(source: Path, number: int, staged: Path) -> None:
    part = restore(source)
    write_page(staged, part.dataset, number, part.findings, part.total_groups)


def _publish(run: Run, item: Item, staged: Path, manifest: Manifest) -> None:
    name, overview = item.dataset.name, manifest.overview
    if not overview["has_results"]:
        with run.output.publishing(run.token):
            previous = run.output.manifest(name)
        if previous:
            overview["outdated"] = keep_last_good(run.output.folder(name), previous, staged, overview["problems"][0])
    manifest.record(staged)
    with run.output.publishing(run.token):
        run.output.publish(name, staged, manifest)


def publish(run: Run, item: Item, sources: list[Path], staged: Path) -> None:
    parts = [restore(source) for source in sources]
    first = parts[0]
    pages = [part.findings for part in parts if part.findings]
    overview = write_dataset(staged, item.dataset, first.origin, pages, first.error)
    read = first.origin.digests
    # A file that was there at planning and then could not be opened may open next time, and memory may be free.
    unlucky = item.digests[str(item.dataset.path)].isalnum() and not read
    unlucky |= any("enough memory" in problem for problem in overview["problems"])
    overview["sha256"] = read.get(str(item.dataset.path))
    overview["side_files"] = {Path(path).name: digest for path, digest in list(read.items())[1:]}
    _publish(
        run,
        item,
        staged,
        Manifest("" if unlucky else item.fingerprint(read), command=run.command, overview=overview),
    )


def publish_failure(run: Run, item: Item, error: str, staged: Path) -> None:
    """For a crash, a hang or a broken template. It has no fingerprint, so the next run tries again."""
    shutil.rmtree(staged)
    staged.mkdir()
    overview = write_dataset(staged, item.dataset, Origin(), [], error)
    _publish(run, item, staged, Manifest(command=run.command, overview=overview))
