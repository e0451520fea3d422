"""Working on many images, on every core."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import TypeVar

import cv2

from ontolens.errors import OntolensError

BATCH = 16
_FEW_BYTES = 2_000_000  # Less work than it takes to start the workers.
_FEW_IMAGES = 200
_ONE_CORE = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc hands each image's scratch arrays back to the system, and a fifth of the time goes on page faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def in_batches(
    function: Callable[[Sequence[_Job]], list[_Result]], jobs: Sequence[_Job], file_bytes: int, *, network: bool = False
) -> Iterator[_Result]:
    """The results of `function`, which takes a batch of jobs, one by one and in order.

    A neural network always runs apart from faiss, in one worker that loads it once and uses every core itself.
    """
    size = max(1, min(BATCH, len(jobs) // (os.cpu_count() or 1)))
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    is_little = not network and len(jobs) < _FEW_IMAGES and file_bytes < _FEW_BYTES
    for results in map(function, batches) if is_little else _in_workers(function, batches, network):
        yield from results


def _in_workers(function: Callable[[_Job], _Result], batches: Sequence[_Job], network: bool) -> Iterator[_Result]:
    """loky, unlike multiprocessing, needs no `__main__` guard in the user's script."""
    import loky

    workers = 1 if network else loky.cpu_count()
    pool = loky.get_reusable_executor(workers, timeout=30, initializer=_start_worker, env={} if network else _ONE_CORE)
    running: deque[Future[_Result]] = deque()
    try:
        for batch in batches:
            running.append(pool.submit(function, batch))
            if len(running) > 4 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise OntolensError("A worker process died, perhaps for lack of memory. Run the command again.") from error
        raise


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent ends its workers.
    cv2.setNumThreads(1)
