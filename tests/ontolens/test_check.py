import json
import shutil
from pathlib import Path

import pytest
from helpers import save_noise, write

from ontolens import OntolensError

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")


def found(collection, **options):
    return [(each.kind, each.subject, each.sources, each.is_error) for each in collection.check(**options).problems]


def test_a_sound_collection_passes(ripples, cli):
    ripples.measure()
    ripples.edit("c1", {"shape class": ["Straight"], "bottom type": ["Fine ripples", "Coral"]})
    assert "No problems" in cli("check", "collection").out and ripples.check().left_out == {}


def test_each_problem_comes_with_its_row_or_file(chips, cli):
    rows = "file,view,depth,bottom type\na,dorsal,5,Posidonia\nb,dorsl,-3,Sand\nc,dorsal,7,\nc,ventral,,\nd,dorsal,9,\n"
    chips.annotate(write("labels.csv", rows))
    more = """:depth rdfs:range [ owl:onDatatype xsd:double ; owl:withRestrictions ( [ xsd:minInclusive 0 ] ) ] .
        <chips/d.png> ol:view ol:Ventral ; ol:bodyPart ol:Sand, "anchor" ; a :Nowhere ."""
    chips.annotate(write("more.ttl", more))
    Path("chips/a.png").unlink()
    save_noise("chips/b.png", 99)
    here = Path.cwd()
    assert found(chips) == [
        ("contradiction", "chips/c.png", ["../labels.csv, row 4", "../labels.csv, row 5"], True),
        ("contradiction", "chips/d.png", ["../labels.csv, row 6", "../more.ttl"], True),
        ("out of range", "chips/b.png", ["../labels.csv, row 3"], True),
        *[("out of range", "chips/d.png", ["../more.ttl"], True)] * 2,
        ("unknown term", ":dorsl", ["../labels.csv, row 3"], True),
        ("missing file", "chips/a.png", [str(here / "chips/a.png")], True),
        ("changed file", "chips/b.png", [str(here / "chips/b.png")], True),
        ("unknown term", ":Nowhere", ["../more.ttl"], False),
        ("unknown term", ":Posidonia", ["../labels.csv, row 2"], False),
    ]
    printed = cli("check", "collection", status=1).out
    assert all(each in printed for each in ("Dorsal and Ventral", "a number of 0 or more", "Did you mean Dorsal?"))
    assert len(json.loads(cli("check", "collection", "--format", "json", status=1).out)["problems"]) == 10
    assert len(cli("check", "collection", "--format", "csv", status=1).out.splitlines()) == 11


def test_axioms_and_other_resources_are_checked_and_new_words_are_no_slips(points):
    ontology = """:length rdfs:range xsd:positiveInteger . :s1 :length -4 .
        :specimen a owl:ObjectProperty ; rdfs:range :Specimen .
        :Deep owl:equivalentClass [ owl:onProperty :deph ; owl:hasValue 30 ] ."""
    points.annotate(write("ours.ttl", ontology))
    points.edit("p0", {"bottom type": "Coarse ripples", "specimen": "S-17"})
    assert [(kind, subject, is_error) for kind, subject, _, is_error in found(points)] == [
        ("out of range", ":s1", True),
        ("unknown term", ":deph", True),
        ("unknown term", ":Coarse_ripples", False),
    ]


def test_a_term_and_the_one_above_it_are_no_contradiction(points):
    points.annotate(
        write("ours.ttl", ":Back a owl:Class ; owl:sameAs ol:Dorsal . :Nape a owl:Class ; rdfs:subClassOf ol:Dorsal .")
    )
    points.edit("p0", {"view": ["dorsal", ":Back", ":Nape"]})
    assert found(points) == []
    points.edit("p0", {"view": ["ventral", ":Nape"]})
    assert found(points) == [("contradiction", "p0", ["edits"], True)]


def test_inferred_types_that_are_disjoint(chips):
    chips.annotate(write("labels.csv", "file,depth,host\na,5,\nb,,Liza\nc,5,Liza\n"))
    ontology = """:depth rdfs:domain :Chip . :host rdfs:domain :Slide .
        [] a owl:AllDisjointClasses ; owl:members (:Chip :Slide :Map) ."""
    chips.annotate(write("ours.ttl", ontology))
    assert found(chips) == [("contradiction", "chips/c.png", ["../labels.csv, row 4"], True)]


CASES = """:Flat a owl:Class . :Rough a owl:Class ; owl:disjointWith :Flat . :Seen a owl:Class .
    :Odd a owl:Class ; rdfs:subClassOf :Flat, :Rough .
    :near a owl:ObjectProperty ; owl:propertyChainAxiom (:near :near) .
    :Chip a owl:Class ; rdfs:subClassOf [ a owl:Class ; owl:unionOf (:Flat :Rough) ] . :Flat rdfs:subClassOf :Seen .
    :Rough rdfs:subClassOf :Seen . :depth rdfs:range xsd:double . [] ol:name "p1" ; a :Chip .
    <urn:x> owl:imports <http://127.0.0.1:9/absent.owl> ."""


def test_axioms_that_inference_leaves_out_are_named(points, cli):
    points.annotate(write("cases.ttl", CASES))
    assert points.check().left_out == {
        "owl:propertyChainAxiom": [":near"],
        "reasoning by cases over owl:unionOf or owl:oneOf": [":Chip"],
    }
    assert "owl:propertyChainAxiom: :near" in cli("check", "collection").out


@needs_java
def test_hermit_finds_what_inference_does_not(points):
    points.annotate(write("cases.ttl", CASES))
    report = points.check(reasoner=True)
    assert [(each.kind, each.subject, each.is_error) for each in report.problems] == [("empty class", ":Odd", False)]
    assert "1 class membership that searches do not see: p1 is a :Seen" in report.notes[-1]
    points.annotate(write("more.ttl", '[] ol:name "p4" ; a :Chip, [ a owl:Class ; owl:complementOf :Seen ] .'))
    assert found(points) == [] and ("contradiction", "p4") in [each[:2] for each in found(points, reasoner=True)]


def test_without_java_the_reasoner_says_how_to_get_it(points, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OntolensError, match=r"needs Java.*install"):
        points.check(reasoner=True)


def test_info_shows_the_hierarchy_with_counts(points, cli):
    tree = {each.name: each.hierarchy for each in points.info().properties}["bottomType"]
    ripples = next(each for each in tree if each.label == "Ripples")
    assert (ripples.term, ripples.images) == ("ol:Ripples", 3)
    assert [(each.label, each.images) for each in ripples.below] == [("Fine ripples", 1), ("Medium ripples", 1)]
    assert (
        "\n  Sediment (2)  ol:Sediment\n    Mud (1)  ol:Mud\n      Silt (1)  ol:Silt\n" in cli("info", "collection").out
    )
    points.annotate(
        write("loop.ttl", "ol:Ripples rdfs:subClassOf ol:FineRipples . :Unused a owl:Class ; rdfs:subClassOf ol:Sand .")
    )
    assert "Medium ripples (1)" in cli("info", "collection").out
    assert ":Unused" in cli("terms", "collection", "sediment").out
