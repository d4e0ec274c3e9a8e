"""A worker process's main loop."""

import atexit
import gc
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from fitbook.errors import Failure, FitbookError
from fitbook.pipeline.output import Superseded


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end closes, however the parent died
    os._exit(1)


def _serve(connection: Connection) -> None:
    # The libraries' objects live for ever, so collecting while or after they load is wasted time.
    gc.disable()
    from fitbook.pipeline import tasks

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    connection.send(True)
    while True:
        folder, task, args = connection.recv()
        reply: tuple[object, Exception | None]
        try:
            os.chdir(folder)
            with tasks.quiet_numerics():
                reply = getattr(tasks, task)(*args), None
        except (Superseded, OSError, FitbookError) as error:
            reply = None, error
        except Exception as error:
            traceback.print_exc()
            reply = None, FitbookError(Failure.of(error).message)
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
