"""Running calls to `Collection` off the event loop. Each kind of work has its own lane, and so stalls no other."""

import asyncio
import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from anyio import CapacityLimiter, move_on_after, to_thread
from fastapi import HTTPException, Request

from ontolens.web.served import ServedCollection

_Result = TypeVar("_Result")
_SECONDS_BETWEEN_INTERRUPTS = 0.05


class Lane:
    """Up to `width` calls at once, each on a `Collection` of its own.

    A call is refused if `most_waiting` are in line before it, or once it has waited `patience` seconds.
    """

    def __init__(self, path: Path, work: str, width: int, most_waiting: int, patience: float = math.inf) -> None:
        self._path, self._work, self._patience = path, work, patience
        self._places = asyncio.Semaphore(width)
        self._threads = CapacityLimiter(width)
        self._room = width + most_waiting
        self._idle: list[ServedCollection] = []
        self._busy: set[ServedCollection] = set()

    async def run(self, call: Callable[[ServedCollection], _Result], request: Request | None = None) -> _Result:
        """Given the request, whose body must have been read, the call's SPARQL is stopped when the client leaves."""
        busy = HTTPException(
            503, f"The server is busy with other {self._work}. Try again shortly.", {"Retry-After": "2"}
        )
        if not self._room:
            raise busy
        self._room -= 1
        try:
            with move_on_after(self._patience) as waiting:
                await self._places.acquire()
            if waiting.cancelled_caught:
                raise busy
            try:
                return await self._call(call, request)
            finally:
                self._places.release()
        finally:
            self._room += 1

    async def _call(self, call: Callable[[ServedCollection], _Result], request: Request | None) -> _Result:
        """Collections change hands only on the event loop, so an interrupt cannot reach the next user's call."""
        if self._idle:
            collection = self._idle.pop()  # The last one used has the most in memory.
        else:
            collection = await to_thread.run_sync(ServedCollection, self._path, limiter=self._threads)
        self._busy.add(collection)
        watcher = None if request is None else asyncio.create_task(_interrupt_when_gone(collection, request))
        is_abandoned = False
        try:
            return await to_thread.run_sync(call, collection, limiter=self._threads)
        except asyncio.CancelledError:
            is_abandoned = True  # Its thread goes on.
            raise
        finally:
            if watcher:
                watcher.cancel()
            if not is_abandoned:
                self._busy.remove(collection)
                self._idle.append(collection)

    @property
    def is_busy(self) -> bool:
        return bool(self._busy)

    def interrupt(self) -> None:
        for collection in self._busy:
            collection.interrupt()

    def close(self) -> None:
        self.interrupt()
        while self._idle:
            self._idle.pop().close()


async def keep_interrupting(interrupt: Callable[[], None]) -> None:
    """Until cancelled: a call may not have reached its query yet, or may go on to another."""
    while True:
        interrupt()
        await asyncio.sleep(_SECONDS_BETWEEN_INTERRUPTS)


async def _interrupt_when_gone(collection: ServedCollection, request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    await keep_interrupting(collection.interrupt)
