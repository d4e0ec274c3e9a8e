"""A dataset's log: its problems with the hints that reports leave out, then an empty line and any tracebacks."""

from collections.abc import Iterable

from fitbook.errors import Failure
from fitbook.publish.manifest import write_atomically
from fitbook.publish.output import Output


def write_log(output: Output, name: str, problems: Iterable[str], failures: Iterable[Failure]) -> None:
    """There is a log only if it has something to add to the report."""
    path, distinct = output.log(name), list(dict.fromkeys(failures))
    if not any(failure.hint or failure.traceback for failure in distinct):
        path.unlink(missing_ok=True)
        return
    lines = [" ".join(problem.splitlines()) for problem in problems]
    tracebacks = dict.fromkeys(failure.traceback for failure in distinct)
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, ("\n".join(lines) + "\n\n" + "".join(tracebacks)).encode(errors="replace"))


def read_hints(output: Output, name: str) -> list[str]:
    path = output.log(name)
    return path.read_text("utf-8", "replace").partition("\n\n")[0].split("\n") if path.is_file() else []
