"""Tying a worker process to its parent."""

import os
import signal
import threading
import time


def follow_parent(parent: int) -> None:
    """On Ctrl-C the parent ends its workers. One that is killed cannot, so they watch for that."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
