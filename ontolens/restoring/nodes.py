"""Reading an export's bookkeeping, none of which is trusted."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ontolens.errors import OntolensError
from ontolens.exporting.bookkeeping import NODES, OLX, olx
from ontolens.storage.geometry import is_geometry
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term, Triple, is_image

_Found = TypeVar("_Found")
_MOST = 2**53
_COORDINATES = (ns.LONGITUDE, ns.LATITUDE, ns.EASTING, ns.NORTHING)


class Nodes:
    """Takes the bookkeeping out of a file's triples. A property is an `olx:` name, or a whole term."""

    def __init__(self, path: Path, triples: Iterable[Triple]) -> None:
        self.path = path
        self.data: dict[Term, list[Triple]] = defaultdict(list)
        """The other triples, by subject."""
        self.facts: dict[Term, list[Triple]] = defaultdict(list)
        self.coordinates: dict[tuple[Term, Term], object] = {}
        self._of_kind: dict[Term, dict[Term, None]] = defaultdict(dict)
        self._last_node, self._last_facts = "", dict[Term, dict[Term, None]]()
        own, nodes = f"<{OLX}", (f"<{OLX}", f"<{NODES}")
        for triple in triples:
            subject, predicate, value = triple
            if predicate in _COORDINATES:
                self.coordinates[subject, predicate] = terms.to_python(value)
            if _is_placing(subject, predicate, value):
                continue
            if predicate == ns.TYPE and (value.startswith(own) or value == ns.IMAGE):
                self._of_kind[value][subject] = None
            elif (
                predicate.startswith(own)
                or subject.startswith(nodes)
                or (predicate in ns.SET_BY_ADD and is_image(subject))
            ):
                self.facts[subject].append(triple)
            elif value != ns.NAMED_INDIVIDUAL or not is_image(subject):  # Protégé declares every image.
                self.data[subject].append(triple)

    def fault(self, cause: str) -> OntolensError:
        return OntolensError(
            f"{self.path} is a damaged or edited export: {cause}. Export it again, and keep changes in a file of"
            " your own."
        )

    def of_kind(self, kind: str) -> list[Term]:
        return list(self._of_kind[_term(kind)])

    def all(self, node: Term, prop: str) -> list[Term]:
        return list(self._facts_of(node).get(_term(prop), ()))

    def optional(self, node: Term, prop: str) -> Term | None:
        if len(found := self._facts_of(node).get(_term(prop), ())) > 1:
            raise self.fault(f"{node} has more than one {_shown(prop)}")
        return next(iter(found), None)

    def _facts_of(self, node: Term) -> dict[Term, dict[Term, None]]:
        """The distinct values of each property. A node is asked several things in a row, so the last is kept."""
        if node != self._last_node:
            self._last_node, self._last_facts = node, {}
            for _, prop, value in self.facts.get(node, ()):
                self._last_facts.setdefault(prop, {})[value] = None
        return self._last_facts

    def link(self, node: Term, prop: str, targets: Mapping[Term, _Found]) -> _Found:
        if (target := self.optional(node, prop)) is None or target not in targets:
            raise self.fault(f"the {_shown(prop)} of {node} is missing, or is not described")
        return targets[target]

    def value(self, node: Term, prop: str, is_valid: Callable[[Any], object], default: Any = ...) -> Any:
        if (term := self.optional(node, prop)) is None:
            if default is ...:
                raise self.fault(f"{node} has no {_shown(prop)}")
            return default
        if not is_valid(value := terms.to_python(term)):
            raise self.fault(f"the {_shown(prop)} of {node} cannot be {value!r}")
        return value

    def text(self, node: Term, prop: str, pattern: str = "[^\0]*", default: Any = ...) -> Any:
        return self.value(node, prop, lambda value: isinstance(value, str) and re.fullmatch(pattern, value), default)

    def whole(self, node: Term, prop: str, default: Any = ...) -> Any:
        return self.value(node, prop, lambda value: type(value) is int and 0 <= value < _MOST, default)

    def json(self, node: Term) -> Any:
        try:
            return json.loads(self.text(node, "json"))
        except (json.JSONDecodeError, RecursionError) as error:
            raise self.fault(f"the olx:json of {node} is not JSON") from error


def _is_placing(subject: Term, predicate: Term, value: Term) -> bool:
    """Where an image lies is for `add` to read from its file."""
    if predicate in ns.GEOMETRY_PROPERTIES:
        return is_geometry(subject) or is_geometry(value)
    return predicate in ns.POSITION or (value == ns.NAMED_INDIVIDUAL and is_geometry(subject))


@cache
def _term(name: str) -> Term:
    return name if name[0] == "<" else olx(name)


def _shown(name: str) -> str:
    return name if name[0] == "<" else f"olx:{name}"
