"""A progress bar over datasets, on a terminal only."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fitbook.pipeline.jobs import PROGRESS
from fitbook.pipeline.plan import Plan


@contextmanager
def progress_bar(plan: Plan) -> Iterator[None]:
    if not (sys.stderr.isatty() and plan.stale):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    finished, total, marks = threading.Event(), len(plan.stale), plan.folder / PROGRESS
    bar = Progress(BarColumn(), "{task.description}", TimeElapsedColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task(f"0 of {total:,} datasets", total=10 * total)

    def follow() -> None:
        while not finished.wait(0.2):
            text = marks.read_text() if marks.exists() else ""
            # Rendering takes longer than the four stages before it together.
            bar.update(
                task,
                completed=text.count(".") + 6 * text.count("#"),
                description=f"{text.count('#'):,} of {total:,} datasets",
            )

    with bar:
        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
