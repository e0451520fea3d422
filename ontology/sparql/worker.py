"""The process that runs Oxigraph, which cannot be interrupted and so must be a process that can be ended.

Requests and replies are pickles on standard input and output. Before it replies, the worker may put questions.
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
from ontology.namespaces import DISTANCE
from ontology.sparql.distance import Distance
from ontology.sparql.guard import refuse_service
from ontology.sparql.syntax import Fault, find_fault
from ontology.terms import Term

MAX_RESULT_BYTES = 2**30

_inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()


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


class Question(NamedTuple):
    """A call of one of `Ruler`'s methods."""

    method: str
    image: Term


Reply = Answer | Fault | Exception


class _Capped(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() > MAX_RESULT_BYTES:
            raise OntologyError("The result is larger than 1 GiB, which is the limit. Add a LIMIT.")
        return super().write(data)


@lru_cache(maxsize=1)
def _open(path: str) -> pyoxigraph.Store:
    return pyoxigraph.Store.read_only(path)


def _send(message: Reply | Question) -> None:
    sys.stdout.buffer.write(pickle.dumps(message))
    sys.stdout.buffer.flush()


def _ask(method: str, image: Term) -> Any:
    _send(Question(method, image))
    return _inbox.get()


def answer(request: Request) -> Answer:
    refuse_service(request.text, request.prefixes)
    functions: dict[pyoxigraph.NamedNode, Any] = {pyoxigraph.NamedNode(DISTANCE[1:-1]): Distance(_ask)}
    result = _open(request.store).query(request.text, prefixes=dict(request.prefixes), custom_functions=functions)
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


def _listen() -> None:
    try:
        while True:
            _inbox.put(pickle.load(sys.stdin.buffer))
    finally:  # The parent is gone, so end even in the middle of a query.
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_listen, daemon=True).start()
    while True:
        _send(_reply(_inbox.get()))
