"""Working on many images, on a cluster's workers."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from ontolens.cluster import ClusterError
from ontolens.cluster.calls import keep_apart
from ontolens.images import workers

if TYPE_CHECKING:
    from ontolens.cluster.connection import Cluster, Task

_BATCH_SECONDS = 0.25  # A task costs Dask a few milliseconds.
_MOST_JOBS = 1024
_AHEAD = 4  # Batches under way for each thread.
_network = threading.Lock()  # transformers cannot load a model on two threads at once.

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def on_cluster(
    cluster: "Cluster",
    function: Callable[[Sequence[_Job]], list[_Result]],
    jobs: Sequence[_Job],
    file_bytes: int,
    network: bool,
) -> Iterator[_Result]:
    """As `in_batches`. Batches grow to suit the pace, and shrink at the end so that all threads finish together."""
    running: deque[tuple[Sequence[_Job], Task]] = deque()
    sent, size = 0, workers.BATCH if network else 1
    try:
        while running or sent < len(jobs):
            threads = sum(each.threads for each in cluster.workers().values())
            while sent < len(jobs) and len(running) < _AHEAD * threads:
                share = size if network else max(1, min(size, (len(jobs) - sent) // (2 * threads)))
                batch, sent = jobs[sent : sent + share], sent + share
                running.append((batch, cluster.submit(_work, function, batch, network, on_images=True)))
            batch, task = running.popleft()
            worker, (results, seconds) = cluster.reply(task)
            if not network:
                size = min(_MOST_JOBS, round(_BATCH_SECONDS * len(batch) / (seconds + 1e-9)))
            if failed := [place for place, result in enumerate(results) if isinstance(result, str)]:
                again = [batch[place] for place in failed]
                here = list(workers.on_this_machine(function, again, file_bytes * len(again) // len(jobs), network))
                for place, result in zip(failed, here, strict=True):
                    results[place] = _own_fault(result, worker, results[place])
            yield from results
    finally:
        for _, task in running:
            task.future.cancel()


def _own_fault(here: object, worker: str, there: str) -> str:
    """An image is left out only if it cannot be read here either, and then for the reason that holds here."""
    if not isinstance(here, str):
        raise ClusterError(
            f"The worker {worker} does not see a file as this machine does. Each worker needs the same image files at"
            f" the same paths. It says: {there}"
        )
    return here


def _work(function: Callable[[Sequence[Any]], list[Any]], jobs: Sequence[Any], network: bool) -> tuple[Any, float]:
    workers.tune_process()
    if network:
        keep_apart("torch", "faiss")
    with _network if network else nullcontext():
        started = time.perf_counter()
        return function(jobs), time.perf_counter() - started
