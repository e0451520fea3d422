"""Running calls to `Collection` off the event loop. Each kind of work has its own lane, and so stalls no other."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException

from ontolens.collection import Collection

_Result = TypeVar("_Result")


class Lane:
    """Up to `width` calls at once, each on a `Collection` of its own. With `most_waiting` in line, more are refused."""

    def __init__(self, path: Path, work: str, width: int, most_waiting: int) -> None:
        self._path, self._work = path, work
        self._limiter = CapacityLimiter(width)
        self._room = width + most_waiting
        self._idle: list[Collection] = []

    async def run(self, call: Callable[[Collection], _Result]) -> _Result:
        if not self._room:
            busy = f"The server is busy with other {self._work}. Try again shortly."
            raise HTTPException(503, busy, {"Retry-After": "2"})
        self._room -= 1
        try:
            return await to_thread.run_sync(self._call, call, limiter=self._limiter)
        finally:
            self._room += 1

    def _call(self, call: Callable[[Collection], _Result]) -> _Result:
        try:
            collection = self._idle.pop()  # The last one used has the most in memory.
        except IndexError:
            collection = Collection(self._path, names_only=True)
        try:
            return call(collection)
        finally:
            self._idle.append(collection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
