"""The function ol:distance: finding its calls in a query, and evaluating it in the worker."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import pyoxigraph

from ontology.errors import OntologyError
from ontology.namespaces import DISTANCE
from ontology.sparql.query import Query
from ontology.sparql.structure import Tokens, past, split, written
from ontology.terms import Term

_MOST_POINTS = 20_000
_MOST_TABLES = 16
_MISSES_FOR_A_TABLE = 1_000


class Ruler(Protocol):
    """Where the images lie. The worker asks its parent, whose transaction sees the same revision as the store."""

    def point(self, image: Term) -> Any:
        """The float64 vector of an image or of its name; None for any other term."""

    def distances_from(self, image: Term) -> dict[Term, float]:
        """To every image."""


class Call(NamedTuple):
    tokens: Tokens
    constants: list[Term]
    variables: list[str]
    """An argument that is an expression is neither."""


def distance_calls(query: Query, bound: Mapping[str, Term]) -> Iterator[Call]:
    body = query.body
    for start, token in enumerate(body[:-1] if DISTANCE in query.mentioned else ()):
        if body[start + 1].text == "(" and query.resource(token) == DISTANCE:
            call = body[start : past(body, start + 1)]
            arguments = split(call[2:-1], ",")
            if call[-1].text != ")" or not all(arguments):
                continue  # Oxigraph reports the syntax error.
            if len(arguments) != 2:
                raise OntologyError(f'{written(call)} needs two images, as in ol:distance(?image, "chip-17").')
            constants = [term for each in arguments if (term := query.constant(each, bound))]
            names = [each[0].text[1:] for each in arguments if len(each) == 1 and each[0].kind == "variable"]
            yield Call(call, constants, [name for name in names if name not in bound])


class Distance:
    """Fetches vectors one at a time, until an image has met so many others that its whole table is cheaper."""

    def __init__(self, ask: Callable[[str, Term], Any]) -> None:
        self._ask = ask
        self._point = lru_cache(_MOST_POINTS)(lambda image: ask("point", image))
        self._misses: Counter[Term] = Counter()
        self._tables: dict[Term, dict[Term, float]] = {}

    def __call__(self, one: object, other: object) -> pyoxigraph.Literal | None:
        distance = self._between(str(one), str(other))
        return None if distance is None else pyoxigraph.Literal(distance)

    def _between(self, one: Term, other: Term) -> float | None:
        for anchor, image in ((other, one), (one, other)):
            if image in self._tables.get(anchor, ()):
                return self._tables[anchor][image]
        fetched = self._point.cache_info().misses
        first, second = self._point(one), self._point(other)
        if first is None or second is None:
            return None
        if self._point.cache_info().misses > fetched:
            self._count_miss(one)
            self._count_miss(other)
        import numpy as np

        difference = first - second
        return float(np.sqrt(np.vecdot(difference, difference)))

    def _count_miss(self, image: Term) -> None:
        self._misses[image] += 1
        if self._misses[image] == _MISSES_FOR_A_TABLE and len(self._tables) < _MOST_TABLES:
            self._tables[image] = self._ask("distances_from", image)
