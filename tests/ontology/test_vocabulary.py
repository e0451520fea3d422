import rdflib

from complexity import metrics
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


def test_every_metric_has_its_entry():
    entries = {name: (f"<{ns.OL}{name}>", ns.SUBPROPERTY_OF, ns.MEASUREMENT) for name in metrics.NAMES}
    assert [name for name, entry in entries.items() if entry not in vocabulary.triples()] == []
