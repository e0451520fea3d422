"""The hierarchy of named terms, as it is stated."""

from collections import defaultdict
from collections.abc import Iterable

from ontology.namespaces import SUBCLASS_OF, THING
from ontology.reasoning.roles import reachable
from ontology.reasoning.rules import BROADER, NARROWER
from ontology.terms import Term, Triple

HIERARCHY_PREDICATES = (SUBCLASS_OF, *BROADER, *NARROWER)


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
