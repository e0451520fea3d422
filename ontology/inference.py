"""Inference over term hierarchies: what has a term as its value or type has every term above it too."""

from collections import defaultdict
from collections.abc import Iterable

from ontology.namespaces import BROADER, OWL, RDF, RDFS, SKOS, SUBCLASS_OF, THING, TYPE
from ontology.terms import Term, Triple

HIERARCHY_PREDICATES = (SUBCLASS_OF, BROADER)

# These speak of a term itself, so they do not pass to its ancestors.
_SCHEMA_NAMESPACES = tuple(f"<{namespace}" for namespace in (RDF, RDFS, OWL, SKOS))


class Hierarchy:
    """The named terms above each term, through rdfs:subClassOf and skos:broader. Cycles are allowed."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.parents: dict[Term, set[Term]] = defaultdict(set)
        for child, predicate, parent in triples:
            if predicate in HIERARCHY_PREDICATES and parent[0] == "<" and parent != THING:
                self.parents[child].add(parent)
        self._ancestors: dict[Term, frozenset[Term]] = {}

    def ancestors(self, term: Term) -> frozenset[Term]:
        if term not in self._ancestors:
            found: set[Term] = set()
            frontier = {term}
            while frontier:
                frontier = {parent for each in frontier for parent in self.parents.get(each, ())} - found
                found |= frontier
            self._ancestors[term] = frozenset(found - {term})
        return self._ancestors[term]

    def moved_since(self, earlier: "Hierarchy") -> set[Term]:
        """The terms whose ancestors differ between the two hierarchies."""
        terms = self.parents.keys() | earlier.parents.keys()
        return {term for term in terms if self.ancestors(term) != earlier.ancestors(term)}

    def implied(self, predicate: Term, value: Term) -> frozenset[Term]:
        """The further values of `predicate` that a subject has because it has this one."""
        is_inherited = predicate == TYPE or not predicate.startswith(_SCHEMA_NAMESPACES)
        return self.ancestors(value) if is_inherited else frozenset()
