from pathlib import Path

import pytest
import rdflib
from helpers import refused, write

ONTOLOGY = """@prefix x: <http://example.org/x#> .
x:Dunes a owl:Class ; rdfs:label "Dünen"@de, "Dunes"@en ; rdfs:subClassOf ol:Ripples, [ a owl:Restriction ] .
"""


def test_images_are_found_by_iri_file_or_name(chips):
    turtle = """<urn:ontolens:image/chips/a.png> ol:bottomType x:Dunes .
        <chips/b.png> ol:bottomType x:Dunes .
        [] ol:name "c" ; ol:bottomType x:Dunes ; ol:filePath "/etc/passwd" ; dwc:sex "female" ."""
    chips.annotate(write("labels.ttl", ONTOLOGY + turtle))
    assert chips.names(has="bottomType=ripples") == ["chips/a.png", "chips/b.png", "chips/c.png"]
    assert chips.annotations("c") == {"bottomType": "Dunes", "dwc:sex": "female"}
    assert chips.names(has="sex=female", where="?image ol:filePath '../chips/c.png'") == ["chips/c.png"]
    assert not chips.sparql("ASK { ?image ol:filePath '/etc/passwd' }")


def test_inference_goes_when_its_cause_does(chips):
    chips.annotate(write("ours.owl", ONTOLOGY))
    chips.annotate(write("labels.csv", "file,bottom type\na,dünen\n"))
    revision = chips.info().revision
    chips.annotate("ours.owl")
    assert chips.info().revision == revision
    assert chips.names(has="bottomType=Ripples") == ["chips/a.png"]
    chips.annotate(write("ours.owl", ONTOLOGY.replace("ol:Ripples", "ol:Sand")))
    assert chips.names(has="bottomType=Ripples") == []
    assert chips.sparql("ASK { ?image ol:bottomType x:Dunes, ol:Sediment }")


@pytest.mark.parametrize("values", [{"2024": 1}, {"note": "a\x01b"}])
def test_what_xml_cannot_hold_is_refused(points, values):
    points.edit("p0", values)
    with refused(points, r"Export as \.ttl"):
        points.export("export.rdf")
    assert [path.name for path in Path().iterdir()] == ["collection"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ttl", "<urn:a> <urn:b> 1 .\n<urn:a> oops .", r"a\.ttl cannot be read as RDF: line 2"),
        ("a.rdf", "<a>\n<b></a>", r"a\.rdf cannot be read as RDF: .*line 2"),
        ("a.ttl", "<chips/zz.png> ol:view ol:Dorsal .", r"a\.ttl: .*zz\.png' names no file"),
        ("a.ttl", "<chips/a.png> ol:view ol:Dorsl .", r"Did you mean ol:Dorsal\?"),
        ("a.ttl", "<urn:a> a ol:Image .", "Give it an ol:name"),
        ("a.docx", "", "neither a table"),
    ],
)
def test_a_bad_file_changes_nothing(chips, name, text, message):
    with refused(chips, message):
        chips.annotate(write(name, text))


@pytest.mark.parametrize("file", ["export.ttl", "export.nt", "export.rdf", "export.jsonld"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rdflib_opens_an_export_which_has_no_inferred_triples(points, file):
    points.export(file)
    graph, ol = rdflib.Graph().parse(file), rdflib.Namespace("urn:ontolens:vocabulary#")
    assert len(graph) == len(points.graph()) > points.info().triples
    assert set(graph.objects(rdflib.URIRef("urn:ontolens:image/p0"), ol.bottomType)) == {ol.FineRipples}
