"""Triples as an rdflib Graph."""

from collections.abc import Iterable, Mapping
from functools import cache

import rdflib

from ontology.terms import Term, Triple, is_literal, lexical


def as_graph(triples: Iterable[Triple], prefixes: Mapping[str, str]) -> rdflib.Graph:
    graph, node = rdflib.Graph(bind_namespaces="none"), cache(_node)
    for name, namespace in prefixes.items():
        graph.bind(name, namespace, override=False)
    for subject, predicate, value in triples:
        graph.add((node(subject), node(predicate), node(value)))
    return graph


def _node(term: Term) -> rdflib.term.Identifier:
    """Built directly, since rdflib's parsers alter some texts and rewrite numbers."""
    if not is_literal(term):
        return rdflib.URIRef(term[1:-1]) if term[0] == "<" else rdflib.BNode(term[2:])
    suffix = term[term.rindex('"') + 1 :]
    language = suffix[1:].partition("--")[0] if suffix.startswith("@") else None
    return rdflib.Literal(lexical(term), language, suffix[3:-1] if suffix.startswith("^^") else None, normalize=False)
