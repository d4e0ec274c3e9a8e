"""Worker processes. They stay warm from job to job, and a crash or a hang costs only the task in hand."""

import atexit
import errno
import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from fitbook.pipeline.output import Superseded

# One thread each: workers already fill the cores, and threaded sums would round differently from run to run.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_idle: list["_Worker"] = []


class TaskFailed(Exception):
    """The task's dataset fails, and the run goes on."""


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "fitbook.pipeline.worker", str(theirs.fileno())]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], env=os.environ | _ONE_THREAD
        )
        theirs.close()
        self.ready = False

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.connection.close()

    def call(self, task: str, args: tuple[Any, ...], timeout: float) -> tuple[Any, BaseException | None]:
        try:
            # Its imports do not count against the task's time.
            self.ready = self.ready or (self.connection.poll(max(timeout, 120)) and self.connection.recv())
            self.connection.send((Path.cwd(), task, args))
            if self.connection.poll(timeout):
                return self.connection.recv()
            problem = f"It took more than {timeout:g} seconds and was stopped. Raise timeout if it needs longer."
        except (EOFError, ConnectionError):
            if (code := self.process.wait()) == -signal.SIGINT:
                raise InterruptedError("The run was interrupted.") from None
            cause = (
                f"signal {-code}" + (", perhaps for lack of memory" if code == -signal.SIGKILL else "")
                if code < 0
                else f"status {code}"
            )
            problem = f"Its worker process crashed ({cause})."
        self.stop()
        raise TaskFailed(problem)


def warm_up(count: int) -> None:
    """Start workers early, so that their imports overlap with the caller's own start."""
    _idle.extend(_Worker() for _ in range(count - len(_idle)))


def call(task: str, *args: Any, timeout: float) -> Any:
    """Run a function of pipeline.tasks. What would fail every other task too is raised as it is."""
    try:
        while (worker := _idle.pop()).process.poll() is not None:
            worker.stop()
    except IndexError:
        worker = _Worker()
    result, error = worker.call(task, args, timeout)
    _idle.append(worker)
    if isinstance(error, Superseded) or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)):
        raise error
    if error:
        raise TaskFailed(str(error))
    return result


@atexit.register
def _stop_all() -> None:
    for worker in _idle:
        worker.connection.close()  # a worker then ends by itself, and removes its temporary files
    for worker in _idle:
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(worker.ready * 2)
        worker.stop()
