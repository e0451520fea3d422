"""The declarations that OWL 2 DL asks for, where the collection's own triples lack them."""

from collections.abc import Iterator

from ontolens.cache.view import View
from ontolens.exporting.bookkeeping import PROV_DECLARATIONS
from ontolens.storage.records import SourceKind
from ontology import namespaces as ns
from ontology.terms import Kind, Term, Triple

_BUILT_IN = tuple(f"<{namespace}" for namespace in (ns.RDF, ns.RDFS, ns.OWL, ns.XSD))
_PROPERTY_KINDS = {ns.OBJECT_PROPERTY, ns.DATATYPE_PROPERTY, ns.ANNOTATION_PROPERTY}
_DATATYPE = f"<{ns.RDFS}Datatype>"
_BETWEEN_CLASSES = (ns.SUBCLASS_OF, f"<{ns.OWL}disjointWith>")
_TO_CLASSES = (*_BETWEEN_CLASSES, ns.TYPE, f"<{ns.RDFS}domain>", f"<{ns.OWL}onClass>")
_USES = f"""FROM triples WHERE predicate = (SELECT id FROM terms WHERE text = ?) AND active
    AND source IS NOT (SELECT id FROM sources WHERE kind = '{SourceKind.INFERENCE}')"""


def missing_declarations(view: View) -> Iterator[Triple]:
    lexicon = view.lexicon

    def is_undeclared(term: Term, kinds: set[Term]) -> bool:
        return term[0] == "<" and not term.startswith(_BUILT_IN) and kinds.isdisjoint(lexicon.facts(term, ns.TYPE))

    def ends(end: str, predicate: Term) -> list[Term]:
        return view.reader.values(f"SELECT text FROM terms WHERE id IN (SELECT {end} {_USES})", predicate)

    needed = {term: kind for term, _, kind in PROV_DECLARATIONS if is_undeclared(term, {kind, *_PROPERTY_KINDS})}
    restricted = set(ends("object", f"<{ns.OWL}onProperty>"))
    for prop in view.reader.predicates():
        if is_undeclared(prop, _PROPERTY_KINDS):
            needed.setdefault(prop, _kind(view, prop, prop in restricted))
    for prop, kind in ns.GEOMETRY_PROPERTIES.items():
        if is_undeclared(prop, _PROPERTY_KINDS) and view.reader.value(f"SELECT 1 {_USES}", prop):
            needed[prop] = kind
    if ns.AS_WKT in needed and is_undeclared(ns.WKT_LITERAL, {_DATATYPE}):
        needed[ns.WKT_LITERAL] = _DATATYPE
    classes = [each for predicate in _TO_CLASSES for each in ends("object", predicate)]
    classes += [each for predicate in _BETWEEN_CLASSES for each in ends("subject", predicate)]
    needed = {term: ns.CLASS for term in classes if is_undeclared(term, {ns.CLASS, _DATATYPE})} | needed
    return ((term, ns.TYPE, kind) for term, kind in needed.items())


def _kind(view: View, prop: Term, is_restricted: bool) -> Term:
    """An annotation property may say anything of anything, but no class can be defined by it."""
    sql = f"SELECT DISTINCT kind IN ({Kind.RESOURCE}, {Kind.IMAGE}) FROM terms WHERE id IN (SELECT object {_USES})"
    takes_terms = view.reader.values(sql, prop)
    is_of_images = view.reader.value(f"SELECT 1 {_USES} AND +subject IN (SELECT id FROM images)", prop)
    if len(takes_terms) != 1 or not (is_of_images or is_restricted):
        return ns.ANNOTATION_PROPERTY
    return ns.OBJECT_PROPERTY if takes_terms[0] else ns.DATATYPE_PROPERTY
