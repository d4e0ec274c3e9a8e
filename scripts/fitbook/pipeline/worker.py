"""A worker process's main loop."""

import atexit
import gc
import os
import signal
import sys
import threading
from contextlib import chdir, suppress
from multiprocessing.connection import Connection

from fitbook.errors import Failure, is_full_disk
from fitbook.publish.output import Superseded
from fitbook.resources import PACKAGE


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end closes, however the parent died
    os._exit(1)


def _serve(connection: Connection) -> None:
    # The libraries' objects live for ever, so collecting while or after they load is wasted time.
    gc.disable()
    with chdir(PACKAGE):  # matplotlib would read a matplotlibrc in the working directory
        import pandas  # noqa: F401 - pyarrow would import it for its first array, while the parent waits

        from fitbook.pipeline import tasks

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    connection.send(True)
    while True:
        folder, task, args = connection.recv()
        reply: tuple[object, Exception | Failure | None]
        try:
            os.chdir(folder)
            with tasks.quiet_numerics():
                reply = getattr(tasks, task)(*args), None
        except Exception as error:
            stops_the_run = isinstance(error, Superseded) or is_full_disk(error)
            reply = None, error if stops_the_run else Failure.of(error)
        connection.send(reply)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
    atexit._run_exitfuncs()
    os._exit(0)  # an orderly unloading of the libraries would keep the parent waiting


if __name__ == "__main__":
    main()
