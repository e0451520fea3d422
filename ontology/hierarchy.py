"""The hierarchy of named terms, as it is stated."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ontology.errors import OntologyError
from ontology.namespaces import SKOS, SUBCLASS_OF, THING
from ontology.terms import Term, Triple

MOST_LEVELS = 200
BROADER = tuple(f"<{SKOS}{name}>" for name in ("broader", "broaderTransitive", "broadMatch"))
NARROWER = tuple(f"<{SKOS}{name}>" for name in ("narrower", "narrowerTransitive", "narrowMatch"))
HIERARCHY_PREDICATES = (SUBCLASS_OF, *BROADER, *NARROWER)


def reachable(start: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    """With the start. Cycles end."""
    found, frontier = set[str](), set(start)
    for _ in range(MOST_LEVELS + 1):
        found |= frontier
        if not (frontier := {each for node in frontier for each in links.get(node, ())} - found):
            return found
    raise OntologyError(
        f"The hierarchy below {min(frontier)} is more than {MOST_LEVELS} levels deep, which is the limit."
    )


class Hierarchy:
    """Cycles are allowed."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.parents: dict[Term, set[Term]] = defaultdict(set)
        for subject, predicate, value in triples:
            child, parent = (value, subject) if predicate in NARROWER else (subject, value)
            if predicate in HIERARCHY_PREDICATES and parent[0] == "<" and parent != THING:
                self.parents[child].add(parent)

    def ancestors(self, term: Term) -> set[Term]:
        return reachable([term], self.parents) - {term}
