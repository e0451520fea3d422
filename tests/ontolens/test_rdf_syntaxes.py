"""RDF and OWL files as users save them."""

import json
import socket
from pathlib import Path

import pytest
import rdflib
from helpers import refused, write
from rdflib.compare import graph_diff, to_isomorphic

from ontolens import Collection
from ontolens.exporting.rdflib_graph import as_graph
from ontology.rdf_files import read_rdf

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # From rdflib's JSON-LD writer.

XSD = "http://www.w3.org/2001/XMLSchema#"
RDF_XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:x#">\n{}\n</rdf:RDF>'
OWL_XML = """<?xml version="1.0"?>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="urn:sea" ontologyIRI="urn:sea" versionIRI="http://x.org/1/">
    <Prefix name="" IRI="urn:sea#"/>
    <Prefix name="v" IRI="urn:ontolens:vocabulary#"/>
{}
</Ontology>"""
AXIOMS = f"""
<Annotation><AnnotationProperty abbreviatedIRI="rdfs:comment"/><Literal>Seabed</Literal></Annotation>
<Declaration><Class IRI="#Hard"/></Declaration>
<Declaration><Class IRI="http://x.org/slash/"/></Declaration>
<Declaration><DataProperty abbreviatedIRI=":mass"/></Declaration>
<EquivalentClasses><Class IRI="#Hard"/><ObjectIntersectionOf>
    <Class abbreviatedIRI="v:Image"/>
    <ObjectHasValue><ObjectProperty abbreviatedIRI="v:bottomType"/>
        <NamedIndividual IRI="urn:ontolens:vocabulary#Ripples"/></ObjectHasValue>
    <DataSomeValuesFrom><DataProperty IRI="urn:ontolens:collection#depth"/><DatatypeRestriction>
        <Datatype abbreviatedIRI="xsd:decimal"/>
        <FacetRestriction facet="{XSD}minExclusive"><Literal datatypeIRI="{XSD}decimal">15.5</Literal>
        </FacetRestriction></DatatypeRestriction></DataSomeValuesFrom>
</ObjectIntersectionOf></EquivalentClasses>
<EquivalentClasses><Class IRI="#A"/><Class IRI="#B"/><Class IRI="#C"/></EquivalentClasses>
<SubClassOf><Annotation><AnnotationProperty abbreviatedIRI="rdfs:comment"/><Literal>why</Literal></Annotation>
    <Class IRI="#A"/><Class abbreviatedIRI="v:Rock"/></SubClassOf>
<SubClassOf><Class IRI="#B"/><ObjectMinCardinality cardinality="2"><ObjectProperty IRI="#has"/>
    <DataMaxCardinality cardinality="1"><DataProperty IRI="#mass"/>
    <DataComplementOf><Datatype abbreviatedIRI="xsd:string"/></DataComplementOf></DataMaxCardinality>
</ObjectMinCardinality></SubClassOf>
<SubObjectPropertyOf><ObjectPropertyChain><ObjectProperty IRI="#has"/>
    <ObjectInverseOf><ObjectProperty IRI="#has"/></ObjectInverseOf></ObjectPropertyChain>
    <ObjectProperty IRI="#near"/></SubObjectPropertyOf>
<TransitiveObjectProperty><ObjectProperty IRI="#near"/></TransitiveObjectProperty>
<ObjectPropertyAssertion><ObjectProperty IRI="#has"/><NamedIndividual IRI="#a"/><AnonymousIndividual nodeID="_:g1"/>
</ObjectPropertyAssertion>
<DataPropertyAssertion><DataProperty IRI="#mass"/><AnonymousIndividual nodeID="_:g1"/>
    <Literal datatypeIRI="{XSD}decimal">0.12345678901234567890123</Literal></DataPropertyAssertion>
<AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>#A</IRI>
    <Literal xml:lang="de"> Dünen &amp; "Riffe"</Literal></AnnotationAssertion>
<AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><AbbreviatedIRI>:B</AbbreviatedIRI>
    <Literal datatypeIRI="http://www.w3.org/1999/02/22-rdf-syntax-ns#PlainLiteral">007</Literal></AnnotationAssertion>
<HasKey><Class IRI="#A"/><DataProperty IRI="#mass"/></HasKey>"""
TURTLE = """@prefix : <urn:sea#> .
<urn:sea> a owl:Ontology ; owl:versionIRI <http://x.org/1/> ; rdfs:comment "Seabed" .
<http://x.org/slash/> a owl:Class . :mass a owl:DatatypeProperty .
:Hard a owl:Class ; owl:equivalentClass [ a owl:Class ; owl:intersectionOf ( ol:Image
    [ a owl:Restriction ; owl:onProperty ol:bottomType ; owl:hasValue ol:Ripples ]
    [ a owl:Restriction ; owl:onProperty <urn:ontolens:collection#depth> ; owl:someValuesFrom
        [ a rdfs:Datatype ; owl:onDatatype xsd:decimal ; owl:withRestrictions ( [ xsd:minExclusive 15.5 ] ) ] ] ) ] .
:A owl:equivalentClass :B ; rdfs:subClassOf ol:Rock ; rdfs:label ' Dünen & "Riffe"'@de .
[] a owl:Axiom ; owl:annotatedSource :A ; owl:annotatedProperty rdfs:subClassOf ; owl:annotatedTarget ol:Rock ;
    rdfs:comment "why" .
:B owl:equivalentClass :C ; rdfs:label "007" ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :has ;
    owl:minQualifiedCardinality "2"^^xsd:nonNegativeInteger ; owl:onClass [ a owl:Restriction ; owl:onProperty :mass ;
        owl:maxQualifiedCardinality "1"^^xsd:nonNegativeInteger ;
        owl:onDataRange [ a rdfs:Datatype ; owl:datatypeComplementOf xsd:string ] ] ] .
:near a owl:TransitiveProperty ; owl:propertyChainAxiom ( :has [ owl:inverseOf :has ] ) .
:a :has [ :mass 0.12345678901234567890123 ] .
"""


def graph_of(path):
    return to_isomorphic(as_graph(read_rdf(Path(path)).triples, {}))


@pytest.mark.parametrize("file", ["sea.owl", "sea.owx", "sea.xml"])
def test_owl_xml_says_what_rdf_xml_does(points, file):
    graph_of(write("same.ttl", TURTLE)).serialize("same.rdf", format="xml")
    assert list(map(len, graph_diff(graph_of(write(file, OWL_XML.format(AXIOMS))), graph_of("same.rdf"))[1:])) == [0, 0]
    report = str(points.annotate(file))
    assert "Not loaded from OWL/XML: HasKey (1)" in report and "have the prefix sea:" in report
    assert points.names(where="?image a sea:Hard") == points.names(where="?image a :Hard") == ["p1", "p2"]


@pytest.mark.parametrize(
    ("syntax", "file"),
    [
        *((syntax, "a.owl") for syntax in ("turtle", "nt", "xml", "pretty-xml", "json-ld")),
        *{"nquads": "a.nq", "trig": "a.trig", "n3": "a.n3", "json-ld": "a.json"}.items(),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_content_shows_the_syntax(syntax, file, encoding):
    dataset = rdflib.Dataset()
    graph = dataset.graph(rdflib.URIRef("urn:graph")).parse(data='<urn:x#a> <urn:x#b> "ü" .', format="nt")
    Path(file).write_text((dataset if syntax == "nquads" else graph).serialize(format=syntax), encoding)
    assert read_rdf(Path(file)).triples == [("<urn:x#a>", "<urn:x#b>", '"ü"')]


def test_turtle_may_begin_like_xml():
    assert len(read_rdf(write("a.owl", "<a> <b> <c> .")).triples) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_xml_has_its_own_encoding(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + RDF_XML.format(
        "<rdf:Description><b>ü</b></rdf:Description>"
    )
    Path("a.rdf").write_text(text, encoding)
    assert read_rdf(Path("a.rdf")).triples == [("_:b0", "<urn:x#b>", '"ü"')]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("a.nt", "<urn:a> <urn:b> <urn:c> .\n\n<urn:a> <urn:b> .", "line 3"),
        ("a.nq", "<urn:a> <urn:b> <urn:c> <urn:g> .\n<urn:a> .", "line 2"),
        ("a.ttl", "\n<urn:a> <urn:b> <<( <urn:a> <urn:b> <urn:c> )>> .\n", "line 2: RDF 1.2"),
        ("a.jsonld", '{\n"@id": "urn:a",\n"urn:b": oops\n}', "line 3"),
        ("a.jsonld", '[\n{"@id": "urn:a"},\n{"@id": 5},\n{"@id": "urn:b"}\n]', "line 3"),
        ("a.rdf", RDF_XML.format('<A/>\n<A rdf:about="urn:a b"/>\n<A/>'), "line 3"),
        ("a.rdf", RDF_XML.format("<A/>\n<A/>")[:-10], "line 4"),
        ("a.owl", OWL_XML.format('\n<SubClassOf><Class IRI="#A"/></SubClassOf>'), "line 6: this SubClassOf"),
        ("a.owl", OWL_XML.format('<Declaration><Class abbreviatedIRI="no:A"/></Declaration>'), "line 5: the prefix"),
        ("a.owl", OWL_XML.format("<Declaration><Class/></Declaration>"), "line 5: Declaration lacks 'IRI'"),
        ("a.owl", OWL_XML.format('<SubclassOf><Class IRI="#A"/><Class IRI="#B"/></SubclassOf>'), "line 5"),
        ("a.owl", "Prefix: : <urn:a#>\nOntology: <urn:a>", "it is in Manchester syntax.*Save as"),
        ("a.ofn", "# Mine\nPrefix(:=<urn:a#>)\nOntology()", "it is in functional syntax.*Save as"),
    ],
)
def test_a_fault_names_the_file_and_line(points, file, text, message):
    with refused(points, f"{file} cannot be read as RDF: {message}"):
        points.annotate(write(file, text))


def test_what_is_not_fetched_is_said(points):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        assert address in str(points.annotate(write("a.owx", OWL_XML.format(f"<Import>{address}</Import>"))))
        doctype = f'<!DOCTYPE rdf:RDF SYSTEM "{address}">'
        assert address in str(points.annotate(write("a.rdf", doctype + RDF_XML.format("<A/>"))))
        entity = f'<!DOCTYPE Ontology [<!ENTITY e SYSTEM "{address}">]>\n<Ontology '
        with refused(points, f"line 6: the external entity {address} is not fetched"):
            points.annotate(write("b.owx", OWL_XML.replace("<Ontology ", entity).format("<Import>&e;</Import>")))
        with refused(points, f"line 1: the remote context {address} is not fetched"):
            points.annotate(write("a.jsonld", json.dumps({"@context": [{"a": "urn:a"}, address], "a": 1})))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_two_files_may_use_one_prefix(points):
    text = "@prefix x: <urn:{0}#> . @prefix : <urn:own{0}#> . x:A rdfs:label '{0}' . :B rdfs:label '{0}' ."
    points.annotate(write("one/My Terms.ttl", text.format(1)))
    for _ in range(2):
        report = points.annotate(write("two/My Terms.ttl", text.format(2)))
        assert "have the prefix my_terms2:" in str(report)
    query = "ASK { x:A rdfs:label '1' . x2:A rdfs:label '2' . my_terms:B rdfs:label '1' . my_terms2:B rdfs:label '2' }"
    assert points.sparql(query)


def test_real_ontologies_load_and_come_back_from_an_export(points, real_data):
    files = [path for path in sorted(real_data.glob("ontologies/*/*")) if path.suffix in (".owl", ".rdf")]
    assert files and all(points.annotate(path).added for path in files)
    points.export("e.rdf")
    with Collection("new", create=True) as new:
        new.add_vectors(points.names(), [[n, 0] for n in range(6)])
        new.annotate("e.rdf")
        assert (new.info().triples, new.info().sources) == (points.info().triples, points.info().sources)
