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
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pyoxigraph

from ontology.errors import OntologyError
from ontology.namespaces import DISTANCE
from ontology.sparql.distance import Distance
from ontology.sparql.guard import refuse_service
from ontology.sparql.results import Results
from ontology.sparql.syntax import find_fault
from ontology.terms import Term

_inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()


class Request(NamedTuple):
    store: str
    """Its folder, or empty for a query that reads no triples."""
    text: str
    prefixes: Mapping[str, str]
    most_bytes: int
    default_graphs: tuple[str, ...]
    named_graphs: tuple[str, ...]
    variable: str | None = None
    """Reply with only this variable's distinct values, one term on each line."""
    convert: Callable[[Results], object] | None = None
    """Reply with what this makes of the results."""


class Question(NamedTuple):
    """A call of one of `Ruler`'s methods."""

    method: str
    image: Term


class _Capped(io.BytesIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._most:
            raise OntologyError(f"The result is larger than {self._most >> 20:,} MiB, which is the limit. Add a LIMIT.")
        return super().write(data)


@lru_cache(maxsize=1)
def _open(path: str) -> pyoxigraph.Store:
    return pyoxigraph.Store.read_only(path)


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _ask(method: str, image: Term) -> Any:
    _send(Question(method, image))
    return _inbox.get()


def _dataset(request: Request) -> dict[str, Any]:
    graphs = {"default_graph": request.default_graphs, "named_graphs": request.named_graphs}
    return {role: list(map(pyoxigraph.NamedNode, iris)) for role, iris in graphs.items() if any(graphs.values())}


def answer(request: Request) -> object:
    refuse_service(request.text, request.prefixes)
    functions: dict[pyoxigraph.NamedNode, Any] = {pyoxigraph.NamedNode(DISTANCE[1:-1]): Distance(_ask)}
    store = _open(request.store) if request.store else pyoxigraph.Store()
    result = store.query(request.text, prefixes=dict(request.prefixes), custom_functions=functions, **_dataset(request))
    if request.variable and isinstance(result, pyoxigraph.QuerySolutions):
        variable = pyoxigraph.Variable(request.variable)
        if variable not in result.variables:
            raise OntologyError(f"The filter's SELECT must return {variable}.")
        return "\n".join({str(solution[variable]) for solution in result})
    output = _Capped(request.most_bytes)
    if isinstance(result, pyoxigraph.QueryTriples):
        result.serialize(output, pyoxigraph.RdfFormat.N_TRIPLES)
    else:
        result.serialize(output, pyoxigraph.QueryResultsFormat.JSON)
    results = Results(isinstance(result, pyoxigraph.QueryTriples), output.getvalue(), request.prefixes)
    return request.convert(results) if request.convert else results


def _reply(request: Request) -> object:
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


def _cap_memory(most: int) -> None:
    """RLIMIT_DATA counts the heap, and not mapped files or address space that is only reserved."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Rust aborts when memory runs out.
        limit, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if most and (limit == resource.RLIM_INFINITY or most < limit):
            resource.setrlimit(resource.RLIMIT_DATA, (most, ceiling))


def main(most_memory: int) -> None:
    _cap_memory(most_memory)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_listen, daemon=True).start()
    while True:
        _send(_reply(_inbox.get()))
