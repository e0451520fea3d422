import rdflib

from ontology import namespaces as ns
from ontology import vocabulary
from ontology.hierarchy import Hierarchy


def test_every_term_is_declared_and_documented():
    graph = rdflib.Graph().parse(vocabulary.PATH)
    ours = {node for triple in graph for node in triple if isinstance(node, rdflib.URIRef) and node.startswith(ns.OL)}
    assert len(ours) > 60
    for term in ours:
        assert all(graph.value(term, needed) for needed in (rdflib.RDF.type, rdflib.RDFS.label, rdflib.RDFS.comment)), (
            term
        )


def test_cycles_end():
    hierarchy = Hierarchy(
        [("<a>", ns.SUBCLASS_OF, "<b>"), ("<b>", f"<{ns.SKOS}broader>", "<c>"), ("<c>", ns.SUBCLASS_OF, "<a>")]
    )
    assert hierarchy.ancestors("<a>") == {"<b>", "<c>"}
