import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import refused, write
from hypothesis import settings
from ontologies import RandomOntology

from ontolens import Collection
from ontolens.storage.reasons import because
from ontology import namespaces as ns
from ontology.errors import OntologyError
from ontology.rdf_files import read_rdf
from ontology.reasoning.hermit import run_hermit
from ontology.reasoning.model import Model
from ontology.reasoning.rules import Rules
from ontology.reasoning.schema import Schema

ROUNDS = max(1, settings().max_examples // 100)

HARD_SEABED = """@prefix : <http://example.org/seabed#> .
:HardSeabed a owl:Class ; owl:equivalentClass [ owl:intersectionOf ( ol:Image
    [ a owl:Restriction ; owl:onProperty ol:eloScore ; owl:someValuesFrom
        [ a rdfs:Datatype ; owl:onDatatype xsd:%s ; owl:withRestrictions ( [ xsd:minExclusive 1010 ] ) ] ]
    [ a owl:Restriction ; owl:onProperty ol:bottomType ; owl:%s ol:Ripples ] ) ] .
"""


def triples(collection, *, inferred):
    with collection._workspace.read() as view:
        return set(view.reader.inferred() if inferred else view.reader.triples(inferred=False))


def from_scratch(asserted):
    """One model of everything, with no core and no leaves."""
    model = Model(Rules(Schema(asserted)))
    for triple in asserted:
        model.tell(*triple)
    return set(model.settle().triples()) - asserted


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
@pytest.mark.parametrize("seed", sorted(set(range(3 * ROUNDS)) - {39}))  # For 39, see the next test.
@pytest.mark.slow
def test_class_memberships_equal_hermits(collection, seed):
    random = np.random.default_rng(seed)
    cases = [RandomOntology(random, tag) for tag in range(12)]
    collection.add_vectors([name for case in cases for name in case.names], np.zeros((60, 1)))
    lines = [each for case in cases for each in case.declarations()]
    lines += [make() for case in cases for make in [case.axiom] * 8 + [case.fact] * 12]
    collection.annotate(write("random.ttl", "\n".join(lines)))

    stated = read_rdf(collection.path.parent / "random.ttl").triples
    try:
        verdict = run_hermit(stated, 120 if seed < 3 else 15)
    except OntologyError as error:
        if seed < 3 or "stopped" not in str(error):
            raise
        pytest.skip("HermiT takes too long on this case")
    theirs = {(subject, kind) for subject, kinds in verdict.types.items() for kind in kinds}
    ours = {
        (row[0], row[1]) for row in collection.sparql("SELECT * { ?a a ?b FILTER(CONTAINS(STR(?b), 'n#C')) }").terms
    }
    assert verdict.is_consistent and ours == theirs
    assert len(ours - {each[::2] for each in stated}) > 25  # The cases do call for inference.


def test_a_property_that_is_symmetric_and_transitive_by_a_detour(points):
    """p lies under its own inverse, so all three are one. So p0 r p1 r p0 gives p0 r p0, which HermiT misses."""
    ontology = """:p rdfs:subPropertyOf :q . :q a owl:TransitiveProperty ; rdfs:subPropertyOf :r . :r owl:inverseOf :p .
        :Near owl:equivalentClass [ owl:onProperty :r ; owl:someValuesFrom :Marked ] .
        <urn:ontolens:image/p0> a :Marked ; :q <urn:ontolens:image/p1> ."""
    points.annotate(write("ours.ttl", ontology))
    assert points.names(where="?image a :Near") == ["p0", "p1"]


@pytest.mark.parametrize("seed", [*range(30 * ROUNDS), 256])
def test_inference_after_any_changes_equals_inference_from_scratch(collection, seed):
    random = np.random.default_rng(seed)
    case = RandomOntology(random, "", punning=True)
    collection.add_vectors(case.names, np.zeros((5, 1)))
    collection.annotate(write("declared.ttl", "\n".join(case.declarations())))
    axioms, facts = [case.axiom() for _ in range(5)], [case.fact() for _ in range(8)]
    with Collection("collection") as other:
        for step in range(16):
            name, lines, make = ("axioms.ttl", axioms, case.axiom) if step % 4 == 0 else ("facts.ttl", facts, case.fact)
            lines.pop(random.integers(len(lines))) if random.random() < 0.4 else lines.append(make())
            if step == 9:
                collection.remove(case.names[0])
                assert triples(collection, inferred=True) == from_scratch(triples(collection, inferred=False))
                collection.add_vectors(case.names[:1], [[0]])
            (collection, other)[step % 2].annotate(write(name, "\n".join(lines)))
            assert triples(collection, inferred=True) == from_scratch(triples(collection, inferred=False)), step


@pytest.mark.parametrize(
    ("datatype", "restriction"), [("double", "hasValue"), ("integer", "someValuesFrom"), ("decimal", "hasValue")]
)
def test_a_defined_class_follows_the_scores(points, datatype, restriction):
    def members():
        return points.names(where="?image a <http://example.org/seabed#HardSeabed>")

    points.annotate(write("seabed.owl", HARD_SEABED % (datatype, restriction)))
    assert members() == []
    points.rate(write("one.csv", "winner,loser\np0,p1\np3,p2\np0,p3\np3,p1\np3,p2"))
    assert members() == ["p0"] and points.annotations("p0", inferred=True)["rdf:type"].endswith("HardSeabed")
    with points._workspace.read() as view:
        causes = because(
            view.reader, view.reader.image_named("p0").id, ns.TYPE, "<http://example.org/seabed#HardSeabed>"
        )
    assert {prop for prop, _ in causes} == {ns.ELO_SCORE, ns.BOTTOM_TYPE}
    points.rate(write("two.csv", "winner,loser\n" + "p2,p0\np2,p3\np1,p0\n" * 6))
    assert "p2" in members() and "p0" not in members()
    points.edit("p2", {"bottom type": "Sand"})
    points.edit("p1", {"bottom type": None})
    assert members() == []


def test_properties(points):
    ontology = """:within a owl:ObjectProperty, owl:TransitiveProperty ; owl:inverseOf :holds ; rdfs:range :Place .
        ol:site rdfs:subPropertyOf :within . :depth owl:equivalentProperty dwc:minimumDepthInMeters .
        :Bay :within :Gulf . :Gulf owl:sameAs :Golfe ; :within :Sea .
        :Dunes skos:broader :Bedform . :Bedform owl:equivalentClass ol:Ripples . ol:Sand skos:narrower :Grit ."""
    points.annotate(write("ours.ttl", ontology))
    points.edit(["p0", "p1"], {"site": ":Bay"})
    points.edit("p5", {"bottom type": [":Dunes", ":Grit"]})
    assert points.names(where="?image :within :Sea") == points.names(where=":Golfe :holds ?image") == ["p0", "p1"]
    assert points.names(where="?image dwc:minimumDepthInMeters ?m FILTER(?m > 35)") == ["p3", "p5"]
    assert "p5" in points.names(has=["bottomType=Ripples", "bottomType=Sediment"])
    assert points.sparql("ASK { :Sea a :Place }")
    points.edit("p0", {"site": None})
    assert points.names(where=":Golfe :holds ?image") == ["p1"]
    points.withdraw("ours.ttl")
    assert not points.sparql("ASK { ?one :within|:holds|dwc:minimumDepthInMeters ?other }")


def test_inference_never_sets_a_name_or_a_path(chips):
    ontology = """:alias rdfs:subPropertyOf ol:filePath, ol:name . <chips/a.png> :alias "x" ; owl:sameAs <chips/b.png> .
        ol:Image rdfs:subClassOf [ owl:onProperty ol:filePath ; owl:hasValue "y" ] ."""
    chips.annotate(write("ours.ttl", ontology))
    assert len(chips.sparql("SELECT * { ?image ol:filePath|ol:name ?text }")) == 8
    assert chips.names(has="alias=x") == ["chips/a.png", "chips/b.png"]


def test_cycles_and_broken_expressions_end(points):
    ontology = """ol:Sand rdfs:subClassOf :A . :A rdfs:subClassOf :B . :B skos:broader ol:Sand .
        :p rdfs:subPropertyOf :q . :q rdfs:subPropertyOf :p . _:list rdf:first :A ; rdf:rest _:list .
        :C owl:equivalentClass [ owl:intersectionOf _:list ], [ owl:onProperty :p ], "text", [ owl:hasValue 1 ] .
        ol:Image rdfs:subClassOf _:loop . _:loop owl:onProperty :p ; owl:someValuesFrom _:loop .
        :D a rdfs:Datatype ; owl:onDatatype :D .
        :E owl:equivalentClass [ owl:onProperty :depth ; owl:someValuesFrom :D ] ."""
    points.annotate(write("odd.ttl", ontology))
    assert points.names(where="?image ol:bottomType :B") == ["p3"]
    assert points.check().left_out == {"a datatype defined by itself": [":E"]}


def test_inference_past_its_limit_changes_nothing(points, monkeypatch):
    monkeypatch.setattr("ontology.reasoning.model.MOST_LINKS", 1000)
    chain = "".join(f":n{n} :next :n{n + 1} .\n" for n in range(100))
    with refused(points, "over 1,000 links"):
        points.annotate(write("chain.ttl", chain + ":next a owl:TransitiveProperty ."))


def test_chips_are_found_under_their_cmecs_ancestors(collection, real_data):
    collection.add(table=real_data / "seafloor/labels.csv", map={"label": "ol:bottomType"})
    collection.annotate(real_data / "ontologies/cmecs/cmecs.owl")
    collection.annotate(terms={"Posidonia": "Seagrass Bed"})
    hits = collection.search("Sand_Sure.00018", has="bottomType=Aquatic Vegetation Bed")
    assert hits.candidates == 60 and {hit.annotations["bottomType"] for hit in hits} == {"Posidonia"}


def test_the_pizza_ontology(points, real_data):
    points.annotate(real_data / "ontologies/pizza/pizza.owl")
    namespace = str(points.term("Margherita")).partition("#")[0]
    facts = f"""@prefix p: <{namespace}#> . [] ol:name "p0" ; a p:American . [] ol:name "p1" ; a p:AmericanHot ."""
    points.annotate(write("pizzas.ttl", facts))
    for kind, expected in {"Food": ["p0", "p1"], "MeatyPizza": ["p0", "p1"], "SpicyPizza": ["p1"]}.items():
        assert points.names(where=f"?image a <{namespace}#{kind}>") == expected
    points.annotate(write("bases.csv", "name,hasBase\np2,DeepPanBase\np3,DeepPanBase\n"))
    report = points.check()
    assert not report.errors and "owl:complementOf" in report.left_out


def test_the_terms_above_a_value_take_on_nothing(points):
    ontology = """:fines a owl:ObjectProperty ; rdfs:range ol:Mud ; owl:inverseOf :finesOf .
        :Muddy owl:equivalentClass [ owl:onProperty ol:bottomType ; owl:someValuesFrom ol:Mud ] .
        :Rippled owl:equivalentClass [ owl:onProperty ol:bottomType ; owl:hasValue ol:Ripples ] .
        :Fine owl:equivalentClass [ owl:onProperty ol:bottomType ; owl:someValuesFrom ol:FineRipples ] .
        [] ol:name "p0" ; a [ owl:onProperty ol:bottomType ; owl:allValuesFrom ol:FineRipples ] .
        [] ol:name "p4" ; :fines ol:Silt ."""
    points.annotate(write("ours.ttl", ontology))
    members = {kind: points.names(where=f"?image a :{kind}") for kind in ("Muddy", "Fine", "Rippled")}
    assert members == {"Muddy": ["p4"], "Fine": ["p0"], "Rippled": ["p0", "p1", "p2"]}
    assert points.sparql("ASK { ?image :fines ol:Sediment }") and len(points.sparql("SELECT * { ?a :finesOf ?b }")) == 1


def test_same_as_makes_no_image_and_copies_no_score(points):
    points.rate(write("votes.csv", "winner,loser\np0,p1\np1,p2"))
    points.annotate(write("same.ttl", '[] ol:name "p0" ; owl:sameAs <urn:catalogue:9>, <urn:ontolens:image/p4> .'))
    assert len(points.sparql("SELECT * { ?image a ol:Image }")) == 6
    assert points.names(has="eloScore") == ["p0", "p1", "p2"] and "p4" in points.names(has="view=dorsal")
    points.export("all.ttl", inferred=True)
    with Collection("other", create=True) as other:
        other.add_vectors(points.names(), np.arange(6.0)[:, None] * [1, 0])
        other.annotate("all.ttl")
        assert triples(other, inferred=True) == triples(points, inferred=True)


UNLABELLED = """@prefix fish: <http://example.org/fish#> .
    fish:habitat a owl:ObjectProperty ; rdfs:range fish:Habitat . fish:Habitat a owl:Class .
    fish:Cod rdfs:subClassOf fish:Fish .
    fish:CoralReef a owl:Class ; rdfs:subClassOf fish:Habitat . fish:north_reef a fish:CoralReef .
    fish:code a owl:DatatypeProperty ; rdfs:range xsd:string . fish:year a owl:DatatypeProperty ; rdfs:range xsd:gYear .
    fish:depth a owl:DatatypeProperty ."""


def test_tables_use_an_ontology_that_has_no_labels(points):
    assert "--map 'depth=fish:depth'" in str(points.annotate(write("fish.ttl", UNLABELLED)))
    rows = "name,habitat,code,year\np0,Coral reef,12,2020\np1,north_reef,13,2021\np2,cod,,\n"
    assert not points.annotate(write("labels.csv", rows)).new_terms
    assert points.names(has="habitat=CoralReef") == ["p0", "p1"]
    assert points.names(where="?image fish:code '12'") == ["p0"]
    found = [(each.kind, each.subject, each.is_error) for each in points.check().problems]
    assert found == [("out of range", "p2", False), ("namesake", ":depth", False)]


def test_a_class_that_an_editor_adds_to_an_export_is_the_collections_own(points):
    points.export("all.ttl")
    added = "ol:Mine a owl:Class ; owl:equivalentClass [ owl:onProperty ol:view ; owl:hasValue ol:Ventral ] ."
    points.annotate(write("edited.ttl", Path("all.ttl").read_text("utf-8") + added))
    assert points.names(where="?image a :Mine") == ["p1", "p3"]
