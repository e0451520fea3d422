import json

import pytest
from helpers import refused, write

from ontolens.searching.explanation import Fact, Origin

ONTOLOGY = """@prefix : <http://example.org/sea#> . @prefix sea: <http://example.org/sea#> .
:Seabed a owl:Class . :HardSeabed a owl:Class ; rdfs:subClassOf :Seabed ; rdfs:label "stony ground" .
:surveyedBy a owl:ObjectProperty ; rdfs:label "vessel" . :Meteor a owl:NamedIndividual ; rdfs:label "RV Meteor" .
<urn:ontolens:image/p1> a :HardSeabed ; :surveyedBy :Meteor ."""


@pytest.fixture
def surveyed(points):
    points.annotate(write("sites.csv", "image,site,speed\np0,A,1.5\np1,A,2\np2,B,3\n"))
    points.annotate(write("sea.ttl", ONTOLOGY))
    return points


def counts(hits):
    return [(each.condition, each.alone, each.cumulative) for each in hits.conditions]


def test_has_conditions_are_counted_and_traced(surveyed):
    hits = surveyed.search("p5", has=["bottomType=Ripples", "depth<25", "site!=B"], explain=True)
    assert counts(hits) == [("bottomType=Ripples", 3, 3), ("depth<25", 2, 2), ("site!=B", 2, 2)]
    assert [hit.name for hit in hits] == ["p1", "p0"]
    given = [Origin("api", None)]
    assert [[fact.value for fact in reason.facts] for reason in hits[0].why] == [["Ripples"], [20.5], ["A"]]
    assert hits[0].why[2].facts == [Fact("site", "A", sources=[Origin("../sites.csv", 3)])]
    assert hits[1].why[0].facts == [
        Fact("bottomType", "Ripples", inferred=True, because=[Fact("bottomType", "Fine ripples", sources=given)])
    ]


def test_only_the_value_that_passed_is_shown(surveyed):
    surveyed.edit("p2", {"depth": [5, 50]})
    for filters in ({"has": "depth>45"}, {"where": "?image :depth ?d FILTER(?d * 2 > 90)"}):
        (hit,) = surveyed.search("p5", explain=True, **filters)
        assert hit.why[-1].facts == [Fact("depth", 50, sources=[Origin("edits", None)])]


@pytest.mark.parametrize("test", ["?d > ?least", "ABS(?d) > ?least"], ids=["columns", "oxigraph"])
def test_a_where_is_split(surveyed, test):
    where = f"FILTER({test}) ?image ol:view ol:Dorsal ; :depth ?d . MINUS {{ ?image ol:site :B }} # the end"
    hits = surveyed.search("p0", has="view", where=where, bind={"least": 15}, explain=True)
    assert counts(hits) == [
        ("view", 5, 5),
        ("?image ol:view ol:Dorsal", 3, 3),
        ("?image :depth ?d", 5, 3),
        (f"FILTER({test})", 4, 2),
        ("MINUS { ?image ol:site :B }", 5, 1),
    ]
    assert [[fact.value for fact in each.facts] for each in hits[0].why] == [["Dorsal"], ["Dorsal"], [60], [60], []]


def test_joins_and_distances_are_explained(surveyed):
    where = """SELECT ?image { ?other :speed 1.50 ; ol:site ?site . ?image ol:site ?site
        BIND(ol:distance(?image, ?other) AS ?d) FILTER(?d > 0) }"""
    hits = surveyed.search("p5", where=where, explain=True)
    assert [(each.alone, each.cumulative) for each in hits.conditions] == [(2, 2), (1, 1)]
    joined, near = hits[0].why
    assert [(each.subject, each.property, each.value, each.sources[0].row) for each in joined.facts] == [
        ("p0", "speed", 1.5, 2),
        ("p0", "site", "A", 2),
        (None, "site", "A", 3),
    ]
    assert near.facts[-1] == Fact("?d", 1)


def test_a_select_with_modifiers_is_one_condition(surveyed):
    where = "SELECT ?image ?d { ?image :depth ?d } ORDER BY ?d LIMIT 2"
    hits = surveyed.search("p5", where=where, explain=True)
    assert counts(hits) == [(f"{{ {where} }}", 2, 2)]
    assert [fact.value for hit in hits for fact in hit.why[0].facts] == [20.5, 10]


@pytest.mark.parametrize(
    ("where", "passing"),
    [
        ("?x :speed ?s BIND(?x AS ?image) FILTER(?s > 1.7) ?image ol:site :A", [2, 1]),
        ("SELECT ?image FROM ol:inferred { ?image ol:bottomType ol:Ripples }", [2]),
        ("[] :speed 2 ; ol:site _:s . ?image ol:site _:s ; :depth 10", [2, 1]),
        ("?image :depth ?d " + "FILTER(?d > 15) " * 40, [4]),
    ],
)
def test_unusual_filters_are_explained(surveyed, where, passing):
    hits = surveyed.search("p4", where=where, explain=True)
    assert [each.cumulative for each in hits.conditions] == passing
    assert all(hit.why[-1].facts for hit in hits)


def test_the_command(surveyed, cli):
    search = ("search", "collection", "p5", "--has", "type=Seabed", "--has", "site=A", "--explain")
    printed = cli(*search).out
    assert "    2       1  site=A" in printed
    assert "site = A (../sites.csv, row 3)" in printed
    assert "type = sea:Seabed, inferred from type = stony ground (../sea.ttl)" in printed
    found = json.loads(cli(*search, "--format", "json").out)
    assert found["conditions"][1] == {"condition": "site=A", "alone": 2, "cumulative": 1}
    assert found["hits"][0]["why"][1]["facts"][0]["sources"] == [{"source": "../sites.csv", "row": 3}]
    assert "CSV" in cli(*search, "--format", "csv", status=1).err
    assert "no filter" in cli(*search[:3], "--explain").out
    assert "    0       0  depth>99" in cli(*search[:3], "--has", "depth>99", "--explain").out
    assert '"why"' not in cli(*search[:-1], "--format", "json").out


@pytest.mark.parametrize(
    "condition",
    [
        "type=HardSeabed",
        "type=Stony Ground",
        "type=:Seabed",
        "rdf:type=sea:Seabed",
        "type=<http://example.org/sea#Seabed>",
        "vessel=RV Meteor",
        "surveyedBy=Meteor",
        ":surveyedBy=:Meteor",
        "sea:surveyedBy=http://example.org/sea#Meteor",
        "<http://example.org/sea#surveyedBy>=sea:Meteor",
    ],
)
def test_has_takes_imported_terms(surveyed, condition):
    assert surveyed.names(has=condition) == ["p1"]


def test_a_local_name_may_be_of_an_empty_class_or_of_two(surveyed):
    surveyed.annotate(write("more.ttl", "<urn:a#Wreck> a owl:Class . <urn:a#Seabed> a owl:Class ."))
    assert surveyed.names(has="type=Wreck") == []
    assert surveyed.names(has="type=Seabed") == ["p1"]
    surveyed.annotate(write("most.ttl", "<urn:b#Wreck> a owl:Class ."))
    with refused(surveyed, "could mean"):
        surveyed.names(has="type=Wreck")


def test_type_is_the_class_unless_images_have_a_property_of_that_name(surveyed):
    surveyed.annotate(write("dc.ttl", "dcterms:type a rdf:Property . <urn:a> dcterms:type 'report' ."))
    assert surveyed.names(has="type=HardSeabed") == ["p1"]
    surveyed.edit("p3", {":type": "HardSeabed"})
    assert surveyed.names(has="type=HardSeabed") == ["p3"]


@pytest.mark.parametrize("where", ["?image a :Seabed", "?image :surveyedBy/rdfs:label ?l ; a ?c FILTER(?c=:Seabed)"])
def test_a_colon_name_stands_for_an_imported_files_own(points, where):
    assert points.names(where=where) == []
    points.annotate(write("sea.ttl", ONTOLOGY))
    assert points.names(where=f"{where} . ?image :depth ?d") == ["p1"]
    results = points.sparql(f"ASK {{ {where} }}")
    assert (bool(results), results.notes) == (True, [])
    declared = "PREFIX : <urn:ontolens:collection#> "
    assert points.names(where=declared + where) == []
    assert not points.sparql(f"{declared} ASK {{ {where} }}")
