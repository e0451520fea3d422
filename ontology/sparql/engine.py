"""Running queries in the worker process, within limits of time, memory and size."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ontology.errors import OntologyError
from ontology.sparql.distance import Ruler
from ontology.sparql.process import WorkerProcess, physical_memory
from ontology.sparql.query import IMAGE_VARIABLE, Filter, Query
from ontology.sparql.results import Results
from ontology.sparql.syntax import Fault
from ontology.sparql.worker import Question, Request
from ontology.terms import Term

DEFAULT_TIMEOUT = 60.0

_Converted = TypeVar("_Converted")


class Limits(NamedTuple):
    result_bytes: int = 2**30
    memory_bytes: int = physical_memory() // 2
    """0 for no limit."""
    seconds_at_full_priority: float = float("inf")


class Context(NamedTuple):
    bound: Mapping[str, Term]
    timeout: float = DEFAULT_TIMEOUT
    ruler: Ruler | None = None
    """Without one, ol:distance is unbound."""
    started: float | None = None
    """By `time.monotonic`, for several runs that share one time limit."""
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()
    """IRIs. If either is given, the two stand in for the query's FROM and FROM NAMED."""


class Engine:
    """One worker, started when first needed. An OSError from a query means that the store is unreadable."""

    def __init__(self) -> None:
        self.limits = Limits()
        self._worker: WorkerProcess | None = None
        self._lock = threading.Lock()
        self._running: WorkerProcess | None = None
        self._why_stopped: str | None = None

    def run(self, store: Path | None, query: Query, context: Context) -> Results:
        results: Results = self._ask(store, query, context)
        return results

    def converted(
        self, store: Path, query: Query, context: Context, convert: Callable[[Results], _Converted]
    ) -> _Converted:
        """What `convert` makes of the results. It runs in the worker, within the limits, so it must pickle."""
        converted: _Converted = self._ask(store, query, context, convert=convert)
        return converted

    def images(self, store: Path, query: Filter, context: Context) -> list[Term]:
        """The distinct values of ?image."""
        lines: str = self._ask(store, query, context, variable=IMAGE_VARIABLE)
        if IMAGE_VARIABLE not in query.variables:  # After the query, so that a syntax error comes first.
            raise OntologyError("The filter must use ?image, as in: ?image ol:view ol:Dorsal")
        return lines.split("\n")

    def interrupt(self) -> None:
        """From another thread, stop the query that is running. With none running, nothing happens."""
        self._stop("The query was interrupted.")

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
            self._worker = None

    def _ask(self, store: Path | None, query: Query, context: Context, **wanted: Any) -> Any:
        graphs = context.default_graphs, context.named_graphs
        text = query.executable(context.bound)
        reply = self._exchange(
            Request(str(store or ""), text, query.prefixes, self.limits.result_bytes, *graphs, **wanted), context
        )
        if isinstance(reply, Fault):
            raise query.syntax_error(reply, context.bound)
        if isinstance(reply, OntologyError | OSError):
            raise reply
        if isinstance(reply, Exception):
            raise OntologyError(f"The query failed: {reply}")
        return reply

    def _exchange(self, request: Request, context: Context) -> object:
        with self._watched_worker(context) as worker:
            try:
                reply = worker.exchange(request)
                while isinstance(reply, Question):
                    reply = worker.exchange(context.ruler and getattr(context.ruler, reply.method)(reply.image))
            except (EOFError, OSError, pickle.UnpicklingError):
                raise OntologyError(self._why_stopped or worker.cause_of_death()) from None
            except BaseException:  # Ctrl-C
                worker.kill()
                raise
            return reply

    @contextmanager
    def _watched_worker(self, context: Context) -> Iterator[WorkerProcess]:
        """Only within this can the worker be stopped, so a late stop never reaches the next query."""
        timeout = context.timeout
        if not 0 < timeout < threading.TIMEOUT_MAX:
            raise OntologyError(f"The time limit must be a positive number of seconds, not {timeout}.")
        too_long = (
            f"The query was stopped after {timeout:g} s, its time limit."
            " Narrow it, or start ontolens with a longer --timeout."
        )
        spent = 0 if context.started is None else time.monotonic() - context.started
        if spent >= timeout:
            raise OntologyError(too_long)
        if self._worker is None or not self._worker.is_fit:
            self.close()
            self._worker = WorkerProcess(self.limits.memory_bytes)
        worker, is_over = self._worker, threading.Event()

        def watch() -> None:
            left, at_full_priority = timeout - spent, min(self.limits.seconds_at_full_priority, timeout - spent)
            if not is_over.wait(at_full_priority):
                worker.lower_priority()
                if not is_over.wait(left - at_full_priority):
                    self._stop(too_long)

        self._why_stopped, self._running = None, worker
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield worker
        finally:
            with self._lock:
                self._running = None
            is_over.set()
            watcher.join()
            if not worker.is_fit:
                self.close()

    def _stop(self, why: str) -> None:
        with self._lock:
            if self._running is not None:
                self._why_stopped = self._why_stopped or why
                self._running.kill()
