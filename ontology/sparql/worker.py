"""The process that runs Oxigraph, which cannot be interrupted and so must be a process that can be ended.

Requests and replies are pickles on standard input and output.
"""

import io
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pyoxigraph

from ontology.errors import OntologyError
from ontology.sparql.guard import refuse_service
from ontology.sparql.syntax import Fault, find_fault

MAX_RESULT_BYTES = 2**30


class Request(NamedTuple):
    store: str
    text: str
    prefixes: Mapping[str, str]
    variable: str | None
    """Reply with only this variable's distinct values, one term on each line."""


class Answer(NamedTuple):
    is_graph: bool
    data: bytes
    """N-Triples for a graph, and otherwise SPARQL JSON."""


Reply = Answer | Fault | Exception


class _Capped(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() > MAX_RESULT_BYTES:
            raise OntologyError("The result is larger than 1 GiB, which is the limit. Add a LIMIT.")
        return super().write(data)


@lru_cache(maxsize=1)
def _open(path: str) -> pyoxigraph.Store:
    return pyoxigraph.Store.read_only(path)


def answer(request: Request) -> Answer:
    refuse_service(request.text, request.prefixes)
    result = _open(request.store).query(request.text, prefixes=dict(request.prefixes))
    if request.variable and isinstance(result, pyoxigraph.QuerySolutions):
        variable = pyoxigraph.Variable(request.variable)
        if variable not in result.variables:
            raise OntologyError(f"The filter's SELECT must return {variable}.")
        return Answer(False, "\n".join({str(solution[variable]) for solution in result}).encode())
    output = _Capped()
    if isinstance(result, pyoxigraph.QueryTriples):
        result.serialize(output, pyoxigraph.RdfFormat.N_TRIPLES)
    else:
        result.serialize(output, pyoxigraph.QueryResultsFormat.JSON)
    return Answer(isinstance(result, pyoxigraph.QueryTriples), output.getvalue())


def _reply(request: Request) -> Reply:
    try:
        return answer(request)
    except SyntaxError as error:
        return find_fault(request.text, request.prefixes, error)
    except (OSError, RuntimeError, ValueError) as error:
        _open.cache_clear()
        is_damage = isinstance(error, RuntimeError) and "corrupt" in str(error).lower()
        return OSError(str(error)) if is_damage else error


def _listen(requests: "queue.SimpleQueue[Request]") -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:  # The parent is gone, so end even in the middle of a query.
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        sys.stdout.buffer.write(pickle.dumps(_reply(requests.get())))
        sys.stdout.buffer.flush()
