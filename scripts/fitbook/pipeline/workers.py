"""Worker processes. They stay warm from job to job, and a crash or a hang costs only the task in hand."""

import atexit
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from fitbook.errors import Failure
from fitbook.pipeline.environment import worker_environment

INTERRUPTED = "The run was interrupted."
_idle: list["_Worker"] = []
_busy: set["_Worker"] = set()


class TaskFailed(Exception):
    """The task's dataset fails, and the run goes on."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def _crash(code: int) -> Failure:
    if code == -signal.SIGKILL:  # the kernel's answer to a lack of memory
        return Failure("Its worker process crashed (signal 9, perhaps for lack of memory).", out_of_memory=True)
    return Failure(f"Its worker process crashed ({f'signal {-code}' if code < 0 else f'status {code}'}).")


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "fitbook.pipeline.worker", str(theirs.fileno())]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], env=worker_environment()
        )
        theirs.close()
        self.ready = False

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.connection.close()

    def call(self, task: str, args: tuple[Any, ...], timeout: float) -> tuple[Any, Exception | Failure | None]:
        try:
            # Its imports do not count against the task's time.
            self.ready = self.ready or (self.connection.poll(max(timeout, 120)) and self.connection.recv())
            self.connection.send((Path.cwd(), task, args))
            if self.connection.poll(timeout):
                return self.connection.recv()
            failure = Failure(
                f"It took more than {timeout:g} seconds and was stopped. Raise timeout if it needs longer."
            )
        except (EOFError, ConnectionError):
            if (code := self.process.wait()) in (-signal.SIGINT, -signal.SIGTERM, -signal.SIGHUP):
                raise InterruptedError(INTERRUPTED) from None
            failure = _crash(code)
        self.stop()
        raise TaskFailed(failure)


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
    _busy.add(worker)
    try:
        result, error = worker.call(task, args, timeout)
    finally:
        _busy.discard(worker)
    _idle.append(worker)
    if error:
        raise TaskFailed(error) if isinstance(error, Failure) else error
    return result


def interrupt() -> None:
    """End the tasks in hand. One that is publishing finishes that first."""
    for worker in list(_busy):
        worker.process.terminate()


@atexit.register
def _stop_all() -> None:
    for worker in _idle:
        worker.connection.close()  # a worker then ends by itself, and removes its temporary files
    for worker in _idle:
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(worker.ready * 2)
        worker.stop()
