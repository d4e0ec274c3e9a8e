"""Stop a run promptly on SIGTERM or Ctrl-C, with no dataset blamed."""

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

from fitbook.pipeline import workers

STOP = "stop"  # a file in the run's work folder, which tells the jobs in other processes


def stop_on_signal(folder: Path) -> None:
    """Snakemake sets its own handler, which waits for the running job. The wakeup pipe hears the signal regardless."""
    if threading.current_thread() is not threading.main_thread():
        return
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)

    def watch() -> None:
        while os.read(reading, 1)[0] not in (signal.SIGTERM, signal.SIGINT):
            pass
        with suppress(OSError):
            (folder / STOP).touch()
        workers.interrupt()

    threading.Thread(target=watch, daemon=True).start()
