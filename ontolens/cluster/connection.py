"""One connection to a Dask scheduler, on which no wait outlasts the cluster.

Dask waits for ever for workers that are gone. So each request runs on the client's own event loop, while the caller's
thread watches the cluster.
"""

import asyncio
import logging
import pickle
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import Client, KilledWorker
from distributed.comm import get_address_host_port

from ontolens.cluster import ClusterError
from ontolens.cluster.calls import Reply, packed, unpacked
from ontolens.errors import OntolensError

PATIENCE = 10.0  # Seconds for a scheduler to answer, and for a cluster without workers to get one.
_WATCH_EVERY = 0.25
_AGAIN = "Run the command again once it is back."


class Worker(NamedTuple):
    threads: int
    memory: int
    """Its limit in bytes, or 0."""


class Task(NamedTuple):
    future: futures.Future[Any]
    worker: str | None
    """The only one that may run it."""


class WorkerLostError(ClusterError):
    """The worker that a task was meant for has gone, or has lost what it held."""


class Cluster:
    def __init__(self, given: str | Client) -> None:
        self._is_ours, self._running = isinstance(given, str), set[futures.Future[Any]]()
        if isinstance(given, str) and given.strip():
            self.address, self._client = given, _connect(given)
            self._silence()
        elif not isinstance(given, Client):
            raise OntolensError(f"A cluster is an address, as in tcp://host:8786, or a Dask Client, not {given!r}.")
        elif given.asynchronous or given.status != "running":
            raise OntolensError("The Dask Client must be open, and not asynchronous.")
        else:
            self.address, self._client = given.scheduler.address, given
        self._workers, self._watched = dict[str, Worker](), 0.0

    def close(self) -> None:
        self.cancel()
        if self._is_ours:
            with suppress(OSError):
                self._client.close(timeout=1)
            for handler in self._handlers:
                handler.removeFilter(self._is_of_others)

    def cancel(self) -> None:
        """Give up all that was submitted."""
        for future in self._running.copy():
            future.cancel()

    def workers(self, *, afresh: bool = False) -> dict[str, Worker]:
        """Those that take tasks, by address. It waits a while for there to be one."""
        deadline = time.monotonic() + PATIENCE
        while afresh or not self._workers or time.monotonic() > self._watched + _WATCH_EVERY:
            everyone = self._all_workers()
            running = {address: each for address, each in everyone.items() if each["status"] == "running"}
            self._workers = {key: Worker(each["nthreads"], each["memory_limit"] or 0) for key, each in running.items()}
            self._watched = time.monotonic()
            if running:
                break
            if self._watched > deadline:
                state = "only workers that are paused, perhaps for lack of memory" if everyone else "no workers"
                raise ClusterError(
                    f"The cluster at {self.address} has had {state} for {PATIENCE:g} s."
                    f" Start one with `dask worker {self.address}`, and run the command again."
                )
            time.sleep(_WATCH_EVERY)
        return self._workers

    def submit(
        self, function: Callable[..., object], *arguments: object, worker: str | None = None, on_images: bool = False
    ) -> Task:
        """The result is fetched as soon as it is there. With no `worker`, Dask chooses, and again if that one dies."""
        call, key = packed(function, *arguments, on_images=on_images), f"ontolens-{uuid4().hex}"
        where = {"workers": [worker], "priority": 1} if worker else {}

        async def answer() -> Any:
            future = self._client.submit(pickle.loads, call, key=key, pure=False, **where)
            try:
                return await future
            finally:
                future.release()

        return Task(self._start(answer), worker)

    def reply(self, task: Task) -> Reply:
        while not futures.wait([task.future], _WATCH_EVERY).done:
            if task.worker not in (None, *self.workers()):
                raise WorkerLostError(f"The cluster lost its worker {task.worker}. {_AGAIN}")
        try:
            answer = task.future.result()
        except KilledWorker as error:
            raise ClusterError(
                f"Workers died one after another on the same task, the last being {error.last_worker.address}."
                " They may lack memory: give them fewer threads, or a higher --memory-limit."
            ) from error
        except (ImportError, AttributeError) as error:
            self.check_workers()
            raise _unfit("A worker", error) from error
        except (OSError, futures.CancelledError) as error:
            raise self._lost() from error
        return unpacked(answer)

    def everywhere(self, function: Callable[..., object], *arguments: object, on_images: bool = False) -> list[Any]:
        """For quick calls, which even busy and paused workers take. One that dies meanwhile gives no result."""
        call = packed(function, *arguments, on_images=on_images)
        answers = self._promptly(lambda: self._client.run(pickle.loads, call, on_error="return"))
        for worker, answer in answers.items():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise _unfit(f"The worker {worker}", answer)
        return [unpacked(answer, worker).value for worker, answer in answers.items() if not isinstance(answer, OSError)]

    def check_workers(self, *, on_images: bool = False) -> None:
        """Refuses early. A worker that is too slow for this is checked by its first task."""
        self.workers()
        with suppress(_NoAnswerError):
            self.everywhere(int, on_images=on_images)

    def _all_workers(self) -> dict[str, Any]:
        return dict(self._promptly(lambda: self._client.scheduler.identity(n_workers=-1))["workers"])

    def _promptly(self, request: Callable[[], Awaitable[Any]]) -> Any:
        future, deadline = self._start(request), time.monotonic() + PATIENCE
        while not futures.wait([future], _WATCH_EVERY).done:
            self._check_connection()
            if time.monotonic() > deadline:
                raise _NoAnswerError(f"The cluster at {self.address} has not answered for {PATIENCE:g} s. {_AGAIN}")
        try:
            return future.result()
        except (OSError, futures.CancelledError) as error:
            raise self._lost() from error

    def _start(self, request: Callable[[], Awaitable[Any]]) -> futures.Future[Any]:
        async def run() -> Any:
            self._check_connection()
            try:
                return await request()
            except Exception:
                self._check_connection()  # Dask has many words for a connection that is gone.
                raise

        self._check_connection()
        future = asyncio.run_coroutine_threadsafe(run(), self._client.loop.asyncio_loop)
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> ClusterError:
        return ClusterError(f"The connection to the scheduler at {self.address} was lost. {_AGAIN}")

    def _silence(self) -> None:
        """Dask logs each failure that we then report. What other clients log still shows."""

        async def thread() -> int:
            return threading.get_ident()

        self._thread = asyncio.run_coroutine_threadsafe(thread(), self._client.loop.asyncio_loop).result()
        loggers = ("", "distributed", "distributed.client", "tornado.application")
        self._handlers = [handler for name in loggers for handler in logging.getLogger(name).handlers]
        for handler in self._handlers:
            handler.addFilter(self._is_of_others)

    def _is_of_others(self, record: logging.LogRecord) -> bool:
        return record.thread != self._thread


class _NoAnswerError(ClusterError):
    pass


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE, set_as_default=False)
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        reason = str(getattr(cause, "real_error", None) or cause) or _why_silent(address)
        raise ClusterError(
            f"No Dask scheduler could be reached at {address}: {reason}."
            " Check the address, that `dask scheduler` runs there, and for tls:// the certificates."
        ) from error


def _why_silent(address: str) -> str:
    """Dask gives only its last attempt's failure, and that one may have had no time left."""
    try:
        socket.create_connection(get_address_host_port(address), timeout=0.5).close()
    except ConnectionError as error:
        return str(error)
    except (OSError, ValueError):
        pass
    return "it did not answer"


def _unfit(worker: str, error: Exception) -> ClusterError:
    return ClusterError(
        f"{worker} cannot run ontolens: {error}. Install the same ontolens there as here, and start the worker again."
    )
