"""Recognising the SELECTs that ask for an image's nearest neighbours: ORDER BY a distance, with a LIMIT.

Such a SELECT keeps its answer when its variable is confined to all images within some distance, provided that
those fill the LIMIT, and that no row lacks a distance, since that row would sort first.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ontology.sparql.distance import Call
from ontology.sparql.plan import Plan
from ontology.sparql.planner import plan_filter
from ontology.sparql.query import Filter, Query
from ontology.sparql.structure import (
    GROUP,
    JOINS,
    TRIPLES,
    Part,
    Select,
    Tokens,
    as_select,
    find,
    groups_in,
    joined,
    parts_of,
    past,
    split,
    written,
)
from ontology.terms import Term

_AGGREGATES = {"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT"}
_UNREPEATABLE = {"RAND", "NOW", "UUID", "STRUUID", "BNODE"}
_OTHER_CONTEXTS = {"GRAPH", "EXISTS", "LATERAL", "SERVICE"}  # A SELECT in these does not stand by itself.
_SLICE = re.compile(r"(?:OFFSET ([0-9]{1,9}) )?LIMIT ([0-9]{1,9})(?: OFFSET ([0-9]{1,9}))?")
_MOST_PLANNED_PARTS = 32


class Nearest(NamedTuple):
    select: Select
    variable: str
    anchor: Term
    """The image, or its name, that distances are measured from."""
    offset: int
    limit: int
    held: list[tuple[Term, Term | None]]
    """Predicates, some with their value, that every value of the variable has."""
    plan: Plan | None
    """Passes every image that the variable takes, and perhaps more."""


def nearest_selects(query: Query, calls: Sequence[Call], bound: Mapping[str, Term]) -> Iterator[Nearest]:
    anchored = [call for call in calls if len(call.constants) == len(call.variables) == 1]
    if anchored and query.is_short and not query.has_base and "FROM" not in _keywords(query.body):
        for select in _innermost_selects(query.body):
            if found := _as_nearest(query, select, anchored, bound):
                yield found


def _keywords(tokens: Tokens) -> set[str]:
    return {token.keyword for token in tokens}


def _innermost_selects(tokens: Tokens) -> Iterator[Select]:
    if (select := as_select(tokens)) and "SELECT" not in _keywords(tokens[1:]):
        yield select
        return
    for before, content in groups_in(tokens):
        if not _keywords(before) & _OTHER_CONTEXTS:
            yield from _innermost_selects(content)


def _as_nearest(query: Query, select: Select, calls: Sequence[Call], bound: Mapping[str, Term]) -> Nearest | None:
    modifiers, parts = select.modifiers, parts_of(select.body)
    if (
        [token.keyword for token in modifiers[:2]] != ["ORDER", "BY"]
        or _keywords(select.tokens) & (_AGGREGATES | _UNREPEATABLE)
        or not (sliced := _SLICE.fullmatch(_spelled(modifiers[find(modifiers, 2, "LIMIT", "OFFSET") :]).upper()))
        or not (call := _sorting_call(select, parts, calls))
    ):
        return None
    (variable,), (anchor,) = call.variables, call.constants
    leading = takewhile(lambda part: part.kind in (*JOINS, "FILTER"), parts)
    held = [
        (predicate, query.resource(pattern.value[0]) if len(pattern.value) == 1 else None)
        for part in leading
        for pattern in part.patterns
        if pattern.subject.kind == "variable" and pattern.subject.text[1:] == variable
        if (predicate := query.constant([pattern.predicate], bound))
    ]
    offset, limit = int(sliced[1] or sliced[3] or 0), int(sliced[2])
    return Nearest(select, variable, anchor, offset, limit, held, _plan(query, parts, variable, bound))


def _spelled(tokens: Tokens) -> str:
    return " ".join(token.text for token in tokens)


def _sorting_call(select: Select, parts: list[Part], calls: Sequence[Call]) -> Call | None:
    """The call whose value is the first key of an ascending ORDER BY."""
    key = select.modifiers[2:]
    if key[0].keyword in ("ASC", "("):
        opening = find(key, 0, "(")
        key = key[opening + 1 : past(key, opening) - 1]
    else:
        key = key[: 1 if key[0].kind == "variable" else past(key, 1)]
    if len(key) == 1 and key[0].kind == "variable":
        head = select.head
        assignments = [part.tokens[2:-1] for part in parts if part.kind == "BIND"]
        assignments += [head[n + 1 : past(head, n) - 1] for n, token in enumerate(head) if token.text == "("]
        sides = (pair for each in assignments if len(pair := split(each, "AS")) == 2)
        key = next((value for value, name in sides if written(name)[1:] == key[0].text[1:]), [])
    return next((call for call in calls if call.tokens == key), None)


def _plan(query: Query, parts: list[Part], variable: str, bound: Mapping[str, Term]) -> Plan | None:
    """Of as many parts as columns can answer. What MINUS and EXISTS mean depends on the parts left out."""
    patterns = [part for part in parts if part.kind in (TRIPLES, GROUP)]
    tests = [part for part in parts if part.kind in ("FILTER", "VALUES") and "EXISTS" not in _keywords(part.tokens)]
    taken, plan = list[Part](), None
    for part in [*patterns, *tests][:_MOST_PLANNED_PARTS]:
        if wider := plan_filter(query.excerpt(Filter, joined([*taken, part])), bound, variable):
            taken, plan = [*taken, part], wider
    return plan
