"""Working on many images, on every core or on a cluster."""

import ctypes
import math
import os
import platform
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import cv2
import numpy as np

from ontolens.cluster import ClusterArgument, connected
from ontolens.errors import OntolensError
from ontolens.plugins.plugin import NotPortableError
from ontolens.plugins.registry import registrations
from ontolens.processes import follow_parent

if TYPE_CHECKING:
    from ontolens.cluster.connection import Cluster

BATCH = 16  # Jobs at once, where their pace is unknown.
_BATCH_SECONDS = 0.05
_LARGE_FILE_BYTES = 2_000_000  # Such files may exhaust memory, which had better end a worker than the caller.
_WORTH_WORKERS_SECONDS = 0.8  # About twice what it takes to start and end them.
_SCRATCH_BYTES = 30_000_000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_ONE_NUMPY_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads spin, and take the cores from torch's.
# Where psutil is installed, loky takes 300 MB for a leak. A model or a decoded mosaic is more than that.
_ROOM_TO_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
_ONE_CORE = _ONE_NUMPY_THREAD | {"OMP_NUM_THREADS": "1"}

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def working_on(cluster: ClusterArgument) -> Iterator[None]:
    """Within this, `in_batches` on this thread uses that cluster, over one connection, or with None this machine."""
    with connected(cluster) as opened:
        if opened:
            opened.check_workers(on_images=True)
        token = _cluster.set(opened)
        try:
            yield
        finally:
            _cluster.reset(token)


def is_on_cluster() -> bool:
    return _cluster.get() is not None


def in_batches(
    function: Callable[[Sequence[_Job]], list[_Result]], jobs: Sequence[_Job], file_bytes: int, *, network: bool = False
) -> Iterator[_Result]:
    """The results of `function`, which gives one for each of a batch of jobs, one by one and in order.

    A result that is text says why the job's file cannot be read.
    """
    if cluster := _cluster.get():
        from ontolens.cluster.batches import on_cluster

        return on_cluster(cluster, function, jobs, file_bytes, network)
    return on_this_machine(function, jobs, file_bytes, network)


def on_this_machine(
    function: Callable[[Sequence[_Job]], list[_Result]], jobs: Sequence[_Job], file_bytes: int, network: bool
) -> Iterator[_Result]:
    """The work begins in this process, and passes to workers if enough is left at that pace.

    A neural network always runs apart from faiss, in one worker that loads it once and uses every core itself.
    """
    done, size = 0, BATCH
    if not network and file_bytes < _LARGE_FILE_BYTES * len(jobs):
        _keep_scratch_memory()
        yield from function(jobs[:1])  # Not timed, since it pays for imports.
        done, size, spent = 1, 1, 0.0
        while done < len(jobs) and not _is_worth_workers(spent, done - 1, len(jobs) - done):
            started = time.perf_counter()
            results = function(jobs[done : done + size])
            done, spent = done + len(results), spent + time.perf_counter() - started
            size = min(done, math.ceil(_BATCH_SECONDS * (done - 1) / (spent + 1e-9)))
            yield from results
    if done < len(jobs):
        size = max(1, min(size, (len(jobs) - done) // (1 if network else 4 * _cores())))
        batches = deque(jobs[start : start + size] for start in range(done, len(jobs), size))
        with suppress(NotPortableError):
            for results in _in_workers(function, list(batches), network):
                batches.popleft()
                yield from results
        for batch in batches:  # Only those of a plug-in that could not be sent are left.
            yield from function(batch)


def _is_worth_workers(spent: float, timed: int, left: int) -> bool:
    return spent > _BATCH_SECONDS and spent / timed * left > _WORTH_WORKERS_SECONDS and _cores() > 1


@cache
def _cores() -> int:
    import loky

    return int(loky.cpu_count())


def _keep_scratch_memory() -> None:
    """glibc hands freed arrays back to the system unless it has seen a larger one freed.

    A fifth of the time would then go on page faults. Dask's nanny sets a variable under which glibc no longer adapts.
    """
    np.empty(_SCRATCH_BYTES, np.uint8)
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, _SCRATCH_BYTES)
        set_option(_M_TRIM_THRESHOLD, 2 * _SCRATCH_BYTES)


def _in_workers(function: Callable[[_Job], _Result], batches: Sequence[_Job], network: bool) -> Iterator[_Result]:
    """loky, unlike multiprocessing, needs no `__main__` guard in the user's script."""
    import loky

    workers, environment = (1, _ONE_NUMPY_THREAD) if network else (_cores(), _ONE_CORE)
    arguments = os.getpid(), registrations()  # When these change, loky starts new workers.
    pool = loky.get_reusable_executor(
        workers, timeout=30, initializer=_start_worker, initargs=arguments, env=environment | _ROOM_TO_GROW
    )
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


def _start_worker(parent: int, _registrations: int) -> None:
    follow_parent(parent)
    tune_process()


@cache
def tune_process() -> None:
    """For one of several workers on a machine."""
    cv2.setNumThreads(1)
    _keep_scratch_memory()
