"""Computing the vectors of many images, on every core."""

import importlib.util
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from complexity.dynamic_range import Levels
from ontolens.errors import OntolensError
from ontolens.images.reading import UnreadableImageError, read_raster
from ontolens.storage.records import VectorRecord
from ontology.lexicon import did_you_mean
from retrieval.descriptors import DESCRIPTORS
from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.picture import Picture

BATCH = 16
MOST_RESAMPLING = 16
_FEW_BYTES = 2_000_000  # Less work than it takes to start the workers.
_FEW_IMAGES = 200


class Job(NamedTuple):
    made_from: str
    path: Path
    page: int
    size: int
    levels: Levels | None
    zoom: float


def descriptor_named(name: str) -> Descriptor:
    if name not in DESCRIPTORS:
        names = ["auto", *DESCRIPTORS]
        raise OntolensError(
            f"There is no descriptor {name!r}. Choose from {', '.join(names)}.{did_you_mean(name, names)}"
        )
    return DESCRIPTORS[name]


def zoom_for(descriptor: Descriptor, pixel_size: float | None, ground_resolution: float | None) -> float:
    """The factor that brings an image to the collection's ground resolution."""
    if not (descriptor.at_ground_resolution and pixel_size and ground_resolution):
        return 1.0
    if not 1 / MOST_RESAMPLING <= pixel_size / ground_resolution <= MOST_RESAMPLING:
        raise OntolensError(
            f"A pixel size of {pixel_size:g} m is more than {MOST_RESAMPLING} times off this collection's"
            f" {ground_resolution:g} m. Check that it is in metres, or use another collection."
        )
    return pixel_size / ground_resolution


def describe_picture(descriptor: Descriptor, picture: Picture, zoom: float) -> Vectors:
    prepared = [_prepare(descriptor, picture, zoom)]
    (vectors,) = _in_workers(descriptor, descriptor.finish, [(prepared,)]) if descriptor.embed else [prepared]
    return np.asarray(vectors[0])


def describe_files(descriptor: Descriptor, jobs: Sequence[Job]) -> Iterator[list[tuple[Job, VectorRecord | str]]]:
    """Batches of jobs, each job with its vector or with the reason why its file cannot be read."""
    size = max(1, min(BATCH, len(jobs) // (os.cpu_count() or 1)))
    calls = [(descriptor, jobs[start : start + size]) for start in range(0, len(jobs), size)]
    if descriptor.embed is None and len(jobs) < _FEW_IMAGES and sum(job.size for job in jobs) < _FEW_BYTES:
        return (_describe_batch(*call) for call in calls)
    return _in_workers(descriptor, _describe_batch, calls)


def _prepare(descriptor: Descriptor, picture: Picture, zoom: float) -> Vectors:
    return descriptor.prepare(picture.scaled(zoom))


def _describe_batch(descriptor: Descriptor, jobs: Sequence[Job]) -> list[tuple[Job, VectorRecord | str]]:
    results: list[tuple[Job, VectorRecord | str]] = []
    readable, prepared = [], []
    for job in jobs:
        try:
            picture = read_raster(job.path, job.page).picture(job.levels)
        except UnreadableImageError as error:
            results.append((job, str(error)))
            continue
        readable.append((job, picture.intensity_range()))
        prepared.append(_prepare(descriptor, picture, job.zoom))
    for (job, (dark, light)), vector in zip(readable, descriptor.finish(prepared) if prepared else [], strict=True):
        results.append((job, VectorRecord(job.made_from, dark, light, vector.astype("<f4").tobytes())))
    return results


def _in_workers(
    descriptor: Descriptor, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> Iterator[Any]:
    """Results in order. loky, unlike multiprocessing, needs no `__main__` guard in the user's script."""
    import loky

    if missing := [module for module in descriptor.modules if importlib.util.find_spec(module) is None]:
        raise OntolensError(
            f"The {descriptor.name} descriptor needs {' and '.join(missing)}."
            f' In the ontolens folder, run: pip install ".[{descriptor.extra}]"'
        )
    # A network gets one worker, so that the model is loaded once, and uses every core itself.
    workers = 1 if descriptor.embed else loky.cpu_count()
    threads = {} if descriptor.embed else {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pool = loky.get_reusable_executor(workers, timeout=30, initializer=_start_worker, env=threads)
    running: deque[Future[Any]] = deque()
    try:
        for call in calls:
            running.append(pool.submit(function, *call))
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
