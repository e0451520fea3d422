"""Fitting in a process of its own, where it holds neither the server's GIL nor its place on the processor."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import TypeVar

import loky
from fastapi import HTTPException

from ontolens.collection import Collection
from ontolens.processes import follow_parent

_Result = TypeVar("_Result")


class StudyWorker:
    """Starts when first needed, and does one call at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = asyncio.Lock()
        self._pool: loky.ProcessPoolExecutor | None = None

    async def run(self, call: Callable[[Collection], _Result]) -> _Result:
        """`call` may be a lambda, which loky can send."""
        async with self._turn:
            self._pool = self._pool or loky.ProcessPoolExecutor(
                1, initializer=_start, initargs=[os.getpid()], env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            )
            try:
                # Shielded, since loky cannot shut down with a cancelled call in its queue.
                future = asyncio.wrap_future(self._pool.submit(_call, self._path, call))
                future.add_done_callback(asyncio.Future.exception)  # No one awaits a call that a shutdown cut short.
                result: _Result = await asyncio.shield(future)
            except BrokenExecutor as error:
                self.close()
                raise HTTPException(503, "The process that fits scores died, perhaps for lack of memory.") from error
            return result

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


def _call(path: Path, call: Callable[[Collection], _Result]) -> _Result:
    with Collection(path, names_only=True) as collection:
        return call(collection)


def _start(server: int) -> None:
    follow_parent(server)
    if os.name == "posix":
        os.nice(5)
