"""The worker as its parent sees it: a process that is started, slowed down and ended."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

# -P keeps the working folder, which may hold anything, off the worker's import path.
_START = "import sys; sys.path.append(sys.argv[1]); from ontology.sparql.worker import main; main(int(sys.argv[2]))"
_COMMAND = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])]
_OUT_OF_MEMORY = ("memory allocation", "bad_alloc", "MemoryError")  # In Rust, C++ and Python.
_NICENESS = 10


def physical_memory() -> int:
    """In bytes, or 0 where the worker's memory cannot be capped."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if sys.platform == "linux" else 0


class WorkerProcess:
    def __init__(self, most_memory: int) -> None:
        self._most_memory = most_memory
        self._process = subprocess.Popen(
            [*_COMMAND, str(most_memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # Each thread's buffer would count against the cap.
        )
        self._is_spent = False

    @property
    def is_fit(self) -> bool:
        """For another query. A priority that was lowered cannot be raised again."""
        return not self._is_spent and self._process.poll() is None

    def exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps(message))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def lower_priority(self) -> None:
        if sys.platform != "win32":
            self._is_spent = True
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)

    def kill(self) -> None:
        self._is_spent = True
        self._process.kill()

    def cause_of_death(self) -> str:
        assert self._process.stderr
        self.kill()
        last_words = self._process.stderr.read().decode(errors="replace").strip()
        if any(sign in last_words for sign in _OUT_OF_MEMORY):
            amount = f"{self._most_memory / 2**30:.2g} GiB of memory, its limit" if self._most_memory else "memory"
            return f"The query ran out of {amount}. Narrow it, or sort and group fewer rows."
        if last_words:
            return f"The query failed: {last_words.splitlines()[-1]}"
        return "The query was too large or too deeply nested to evaluate."

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()
