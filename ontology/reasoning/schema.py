"""Looking things up in the triples of an ontology."""

from collections.abc import Iterable, Iterator

from ontology.namespaces import OWL, RDF, RDFS, SKOS, TYPE, XSD
from ontology.terms import Term, Triple

_META = tuple(f"<{namespace}" for namespace in (RDF, RDFS, OWL))
_FIRST, _REST = f"<{RDF}first>", f"<{RDF}rest>"


def owl(name: str) -> Term:
    return f"<{OWL}{name}>"


def is_built_in(term: Term) -> bool:
    return term.startswith(_META)


def is_about_terms(predicate: Term) -> bool:
    """Labels and axioms speak of a term itself, and nothing is inferred from them as it is from facts."""
    return predicate.startswith((*_META, f"<{SKOS}", f"<{XSD}"))


class Schema:
    def __init__(self, triples: Iterable[Triple]) -> None:
        self.by_subject: dict[Term, dict[Term, list[Term]]] = {}
        self._by_predicate: dict[Term, list[tuple[Term, Term]]] = {}
        for subject, predicate, value in triples:
            if is_about_terms(predicate):
                self.by_subject.setdefault(subject, {}).setdefault(predicate, []).append(value)
                self._by_predicate.setdefault(predicate, []).append((subject, value))

    def all(self, subject: Term, predicate: Term) -> list[Term]:
        return self.by_subject.get(subject, {}).get(predicate, [])

    def one(self, subject: Term, *predicates: Term) -> Term | None:
        return next((value for predicate in predicates for value in self.all(subject, predicate)), None)

    def facets(self, subject: Term) -> dict[str, Term]:
        """By their names in XML Schema."""
        facts = self.by_subject.get(subject, {})
        return {each[len(XSD) + 1 : -1]: values[0] for each, values in facts.items() if each.startswith(XSD, 1)}

    def pairs(self, *predicates: Term) -> Iterator[tuple[Term, Term]]:
        return (pair for predicate in predicates for pair in self._by_predicate.get(predicate, ()))

    def instances(self, *classes: Term) -> list[Term]:
        return [subject for subject, value in self.pairs(TYPE) if value in classes]

    def items(self, head: Term | None) -> list[Term]:
        """The members of an RDF list. One that loops ends where it does so."""
        found: dict[Term, Term] = {}
        while head and head not in found and (first := self.one(head, _FIRST)):
            found[head], head = first, self.one(head, _REST)
        return list(found.values())
