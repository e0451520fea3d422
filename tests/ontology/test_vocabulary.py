import rdflib

from ontology import namespaces as ns
from ontology import vocabulary
from ontology.inference import Hierarchy


def test_every_term_is_declared_and_documented():
    graph = rdflib.Graph().parse(vocabulary.PATH)
    ours = {node for triple in graph for node in triple if isinstance(node, rdflib.URIRef) and node.startswith(ns.OL)}
    assert len(ours) > 60
    for term in ours:
        assert all(graph.value(term, needed) for needed in (rdflib.RDF.type, rdflib.RDFS.label, rdflib.RDFS.comment)), (
            term
        )


def test_values_inherit_but_statements_about_terms_do_not():
    hierarchy, fine = Hierarchy(vocabulary.triples()), f"<{ns.OL}FineRipples>"
    assert hierarchy.implied(f"<{ns.OL}bottomType>", fine) == hierarchy.implied(ns.TYPE, fine) == {f"<{ns.OL}Ripples>"}
    assert hierarchy.implied(f"<{ns.OWL}disjointWith>", fine) == set()


def test_cycles_end():
    hierarchy = Hierarchy([("<a>", ns.SUBCLASS_OF, "<b>"), ("<b>", ns.BROADER, "<c>"), ("<c>", ns.SUBCLASS_OF, "<a>")])
    assert hierarchy.ancestors("<a>") == {"<b>", "<c>"}
