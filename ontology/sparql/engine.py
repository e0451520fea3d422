"""Running queries in the worker process, under a time limit."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ontology.errors import OntologyError
from ontology.sparql.distance import Ruler
from ontology.sparql.query import IMAGE_VARIABLE, Filter, Query
from ontology.sparql.results import Results
from ontology.sparql.syntax import Fault
from ontology.sparql.worker import Answer, Question, Reply, Request
from ontology.terms import Term

DEFAULT_TIMEOUT = 60.0

# -P keeps the working folder, which may hold anything, off the worker's import path.
_START = "import sys; sys.path.append(sys.argv[1]); from ontology.sparql.worker import main; main()"
_COMMAND = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])]


class Context(NamedTuple):
    bound: Mapping[str, Term]
    timeout: float = DEFAULT_TIMEOUT
    ruler: Ruler | None = None
    """Without one, ol:distance is unbound."""


class Engine:
    """One worker, started when first needed. An OSError from a query means that the store is unreadable."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None

    def run(self, store: Path, query: Query, context: Context) -> Results:
        return Results(*self._ask(store, query, context, None), query.prefixes)

    def images(self, store: Path, query: Filter, context: Context) -> list[Term]:
        """The distinct values of ?image."""
        values = self._ask(store, query, context, IMAGE_VARIABLE).data.decode().split("\n")
        if IMAGE_VARIABLE not in query.variables:  # After the query, so that a syntax error comes first.
            raise OntologyError("The filter must use ?image, as in: ?image ol:view ol:Dorsal")
        return values

    def _ask(self, store: Path, query: Query, context: Context, variable: str | None) -> Answer:
        reply = self._exchange(Request(str(store), query.executable(context.bound), query.prefixes, variable), context)
        if isinstance(reply, Fault):
            raise query.syntax_error(reply, context.bound)
        if isinstance(reply, OntologyError | OSError):
            raise reply
        if isinstance(reply, Exception):
            raise OntologyError(f"The query failed: {reply}")
        return reply

    def _exchange(self, request: Request, context: Context) -> Reply:
        timeout = context.timeout
        if not 0 < timeout < threading.TIMEOUT_MAX:
            raise OntologyError(f"The time limit must be a positive number of seconds, not {timeout}.")
        if self._worker is None or self._worker.poll() is not None:
            self.close()
            self._worker = subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        worker, expired = self._worker, threading.Event()
        assert worker.stdin and worker.stdout

        def expire() -> None:
            expired.set()
            worker.kill()

        timer = threading.Timer(timeout, expire)
        timer.start()
        try:
            message: object = request
            while True:
                worker.stdin.write(pickle.dumps(message))
                worker.stdin.flush()
                reply: Reply | Question = pickle.load(worker.stdout)
                if not isinstance(reply, Question):
                    return reply
                message = context.ruler and getattr(context.ruler, reply.method)(reply.image)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.close()
            if expired.is_set():
                raise OntologyError(
                    f"The query was stopped after {timeout:g} s. Narrow it, or raise --timeout."
                ) from None
            raise OntologyError("The query was too large or too deeply nested to evaluate.") from error
        except BaseException:  # Ctrl-C
            self.close()
            raise
        finally:
            timer.cancel()

    def interrupt(self) -> None:
        if worker := self._worker:
            worker.kill()

    def close(self) -> None:
        if self._worker is not None:
            with suppress(BrokenPipeError), self._worker as worker:
                worker.kill()
            self._worker = None
