"""The whole collection as RDF, and a collection made from that."""

import io
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import owlready2
import pytest
import rdflib
from helpers import refused, save_noise, write
from PIL import Image
from rdflib.namespace import OWL, RDF
from studies import values_of, vote_rows, write_votes

from ontolens import Collection, OntolensError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # From rdflib's JSON-LD parser.

OL, OLX = rdflib.Namespace("urn:ontolens:vocabulary#"), rdflib.Namespace("urn:ontolens:export#")
TEXT = 'tab\there "quoted" back\\slash\r\nDünen <&> 007'
ONTOLOGY = """@prefix : <http://example.org/sea#> .
:Hard a owl:Class ; owl:equivalentClass [ a owl:Class ; owl:intersectionOf ( ol:Image
    [ a owl:Restriction ; owl:onProperty ol:eloScore ; owl:someValuesFrom [ a rdfs:Datatype ;
        owl:onDatatype xsd:double ; owl:withRestrictions ( [ xsd:minExclusive 1100e0 ] ) ] ] ) ] .
:Dunes rdfs:subClassOf ol:Ripples ; rdfs:label "Dünen"@de ; dcterms:creator "someone" .
[] a owl:AllDisjointClasses ; owl:members ( :Dunes ol:Rock ol:Mud ) .
<chips/c1.png> a :45 ; :like <chips/c2.png> ; :sample [ :mass 0.1234567890123456e0 ] ; ol:bottomType :Dunes .
"""


def answers(collection):
    rows = collection.sparql("SELECT * { ?s ?p ?o FILTER(?p != ol:filePath) }").serialize("tsv")
    return Counter(re.sub(r"_:\w+", "_:", rows if isinstance(rows, str) else rows.decode()).splitlines())


def judgments(collection, study):
    collection.export_judgments("judgments.csv", study)
    return Path("judgments.csv").read_text("utf-8")


@pytest.fixture
def survey(ripples):
    """A collection with every kind of source."""
    ripples.annotate(write("sea.ttl", ONTOLOGY))
    taxa = "file,genus,species,code,where\nc0,Liza,aurata,1.10,North\nc1,Liza,ramada,1.1,South\n"
    options = {"map": {"genus,species": "ol:taxon", "where": "ol:site"}, "text": ["code"], "terms": {"North": ":Bay"}}
    ripples.annotate(write("taxa.csv", taxa), **options)
    ripples.edit("c3", {"site": None, "note": TEXT, "bottom type": ["Rock", "Sand"]})
    ripples.edit(["c4", "c25"], {"bottom type": None})
    ripples.measure(edge_kernel=0.9)
    ripples.rate(write_votes("votes.csv", vote_rows(range(0, 30, 2), 200)), k=20, shuffles=30)
    ripples.remove("c28")
    beauty = ripples.study("beauty")
    beauty.configure(question="Which is finer?", images=["c5", "c6", "c7"], repeat_share=0)
    for seed in range(4):
        beauty.judge(pair := beauty.next_pair("me", seed=seed), "left", "me", simulated=True)
    beauty.undo(pair)
    ripples.rate(study="beauty")
    ripples.predict()
    ripples.predict("strength")
    ripples.suggest("bottomType", accept=0)
    ripples.learn("site")
    return ripples


@pytest.fixture
def new():
    with Collection("elsewhere/new", create=True) as created:
        yield created


@pytest.mark.parametrize("file", ["out/e.ttl", "e.nt", "e.rdf", "e.jsonld"])
def test_one_step_gives_the_same_collection(survey, new, file):
    Path("out").mkdir()
    survey.export(file, inferred=file != "e.nt")
    assert new.add(table=file).annotations.judgments == 203
    assert answers(new) == answers(survey)
    assert set(new.graph().subject_objects(OL.bottomType)) == set(survey.graph().subject_objects(OL.bottomType))
    assert (new.info().triples, new.annotations("c2")) == (survey.info().triples, survey.annotations("c2"))
    assert new.outdated() == survey.outdated() == []
    for study in ("complexity", "beauty"):
        assert judgments(new, study) == judgments(survey, study)
        assert new.rate(study=study).scores == survey.rate(study=study).scores
    assert [hit.distance for hit in new.search("c9")] == [hit.distance for hit in survey.search("c9")]
    assert new.study("beauty").question == "Which is finer?"
    assert new.study("beauty").next_pair(seed=1).left == survey.study("beauty").next_pair(seed=1).left
    for each in (survey, new):
        before = each.info()
        each.annotate(file)
        assert each.info() == before


def test_images_that_were_renamed_are_found_by_content(survey, new):
    survey.export("e.ttl")
    Path("moved").mkdir()
    for number in set(range(30)) - {28}:
        shutil.move(f"chips/c{number}.png", f"moved/c{29 - number}.png")
    with refused(new, "29 files that cannot be found.*give their folder"):
        new.add(table="e.ttl")
    new.add("moved", descriptor=survey.info().descriptor)
    assert "Gave 29 images the name" in str(new.annotate("e.ttl"))
    with Collection("third", create=True) as third:
        third.add("moved", table="e.ttl")
        assert answers(third) == answers(new) == answers(survey)
    assert new.add().unchanged == 29 and new.outdated() == []


def test_later_changes_do_what_they_do_in_the_original(survey, new):
    survey.export("e.ttl", inferred=True)
    new.add(table="e.ttl")
    labels = Path("labels.csv").read_text("utf-8").replace("chips/c28.png,A", "chips/c26.png,A")
    write("labels.csv", labels.replace("c7.png,B", "c7.png,C").replace("c3.png,B", "c3.png,C"))
    steps = [
        lambda each: each.annotate("labels.csv"),
        lambda each: each.annotate(write("more.csv", "file,species,code,where\nc0,saliens,2.50,East\n")),
        lambda each: each.withdraw("taxa.csv"),
        lambda each: each.rate("votes.csv"),
        lambda each: each.add(save_noise("chips/c5.png", 1)),
        lambda each: each.annotate(write("sea.ttl", ONTOLOGY.replace("1100", "900").replace("ol:Ripples", "ol:Sand"))),
        lambda each: each.add("chips/c28.png"),
        lambda each: each.rate(),
        lambda each: each.withdraw("edits"),
        lambda each: each.withdraw("votes.csv"),
        lambda each: each.unlearn(),
        lambda each: each.annotate("e.ttl"),
    ]
    for step in steps:
        step(survey)
        step(new)
        assert answers(new) == answers(survey) and new.outdated() == survey.outdated()
    assert new.names(has="eloScore") == [] and "note" not in new.annotations("c3") and not new.unlearn()


def test_an_export_that_went_round_undoes_no_correction(chips, new):
    chips.annotate(write("labels.csv", "file,site\na,X\nb,X\n"))
    chips.export("first.ttl")
    new.add(table="first.ttl")
    chips.annotate(write("labels.csv", "file,site\na,Y\n"))
    chips.edit("c", {"site": "Ours"})
    new.edit(["c", "d"], {"site": "Theirs"})
    new.export("second.ttl")
    chips.annotate("second.ttl")
    assert [chips.annotations(name).get("site") for name in "abcd"] == ["Y", None, "Ours", "Theirs"]


def test_a_later_export_adds_its_news_and_judgments_are_pooled_once(ripples, new):
    rows = vote_rows(range(10), 60)
    ripples.rate(write_votes("votes.csv", rows[:40]))
    new.add(table="labels.csv", pixel_size=0.15)
    new.rate("votes.csv")
    ripples.export("e.ttl")
    assert new.annotate("e.ttl").judgments == 0
    ripples.rate(write_votes("votes.csv", rows))
    ripples.edit("c1", {"site": "Z"})
    ripples.export("e.ttl")
    assert new.annotate("e.ttl").judgments == 20
    assert answers(new) == answers(ripples) and new.outdated() == []


def test_nothing_computed_comes_back_for_another_picture(survey, new):
    survey.export("e.ttl")
    save_noise("chips/c2.png", 5)
    new.add(table="e.ttl")
    assert set(values_of(survey, "ol:entropy")) - set(values_of(new, "ol:entropy")) == {"chips/c2.png"}
    assert new.names(has="complexityError") == [] and len(new.outdated()) == 3


def test_sizes_levels_and_pages_come_back(collection, new):
    pages = [Image.open(save_noise(f"page{n}.png", n)) for n in range(3)]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:])
    for page in pages:
        page.close()
    collection.add(save_noise("b/x.png", 7), pixel_size=0.1, scale="linear")
    collection.add("stack.tif", save_noise("a/x.png", 8), pixel_size=0.2)
    collection.remove("stack#1")
    collection.export("e.ttl")
    new.add(table="e.ttl")
    with Collection("third", create=True) as third:
        third.add("stack.tif", "a", "b", descriptor="texture")
        third.remove("stack#1")
        third.annotate("e.ttl")
        for each in (new, third):
            assert answers(each) == answers(collection)
            assert [hit.distance for hit in each.search("a/x")] == [hit.distance for hit in collection.search("a/x")]


def test_a_collection_of_vectors(points, new):
    points.export("e.ttl")
    with refused(new, "add_vectors"):
        new.add(table="e.ttl")
    new.add_vectors([f"p{n}" for n in range(5)], np.arange(5.0)[:, None] * [1, 0])
    with refused(new, "1 image that this collection lacks.*p5"):
        new.annotate("e.ttl")
    new.add_vectors(["p5"], [[5.0, 0]])
    new.annotate("e.ttl")
    assert answers(new) == answers(points)


def test_the_graph_is_exact_and_tells_each_values_row(survey):
    graph, image = survey.graph(), rdflib.Namespace("urn:ontolens:image/chips/")
    assert str(graph.value(image["c3.png"], rdflib.URIRef("urn:ontolens:collection#note"))) == TEXT
    assert graph.value(image["c2.png"], OL.eloScore).toPython() == values_of(survey, "ol:eloScore")["chips/c2.png"]
    query = """SELECT ?file ?row { ?image olx:saidIn ?said . ?said olx:row ?row ; prov:wasDerivedFrom ?part .
        ?part olx:property ol:site ; prov:wasDerivedFrom/olx:name ?file }"""
    found = {(str(file), int(row)) for file, row in graph.query(query, initBindings={"image": image["c1.png"]})}
    assert found == {("../labels.csv", 3), ("../taxa.csv", 3)}
    implied = (image["c3.png"], OL.bottomType, OL.HardBottom)
    assert implied not in graph and implied in survey.graph(inferred=True)


@pytest.mark.parametrize("file", ["e.rdf", "e.nt"])
def test_owl_tools_open_an_export_in_which_everything_is_declared(survey, cli, file):
    cli("export", "collection", file)
    graph = rdflib.Graph().parse(file)
    assert len(graph) == len(survey.graph())
    kinds = {OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty}
    built_in = ("http://www.w3.org/1999/", "http://www.w3.org/2000/", "http://www.w3.org/2001/", str(OWL))
    for prop in {each for each in graph.predicates() if not str(each).startswith(built_in)}:
        assert len(kinds & set(graph.objects(prop, RDF.type))) == 1, prop
    for kind in {each for each in graph.objects(None, RDF.type) if not str(each).startswith(built_in)}:
        assert (kind, RDF.type, OWL.Class) in graph
    world = owlready2.World()
    world.get_ontology("urn:test#").load(fileobj=io.BytesIO(Path(file).read_bytes()))
    assert len(world[str(OL.Image)].instances()) == 29 and len(world[str(OLX.Judgment)].instances()) == 204
    world.close()
    assert "--inferred is for RDF" in cli("export", "collection", "e.csv", "--inferred", status=1).err


def test_what_another_tool_adds_to_an_export_is_that_files_own(chips):
    chips.annotate(write("labels.csv", "file,site\na,X\n"))
    chips.export("e.ttl")
    graph = rdflib.Graph().parse("e.ttl")
    graph.add((rdflib.URIRef("urn:ontolens:image/chips/b.png"), OL.view, OL.Dorsal))
    graph.serialize("e.ttl")
    assert chips.annotate("e.ttl").added == 1
    chips.export("e.ttl")
    chips.annotate("e.ttl")
    assert chips.names(has="view=dorsal") == ["chips/b.png"]
    assert chips.withdraw("e.ttl") == 1


@pytest.mark.parametrize(
    ("old", "new_text", "message"),
    [
        ("ol:site :A", "ol:site :B", "values from labels.csv were changed"),
        ("olx:format 1", "olx:format 2", "Upgrade"),
        ('olx:outcome "left"', 'olx:outcome "up"', "olx:outcome of .* cannot be 'up'"),
        ('olx:study "complexity"', 'olx:study "a> <b"', "olx:study"),
        ("olx:left <urn:ontolens:image/", "olx:left <urn:ontolens:image/no", "olx:left of .* is missing"),
        (r"\"shuffles\": 1000", r"\"shuffles\": -1", "setting 'scored' is not valid"),
        (r"\"shuffles\": 1000", "", "is not JSON"),
        ('"ground_resolution"', '"dimension"', "no setting 'dimension'"),
        ('olx:kind "table"', 'olx:kind "images"', "olx:kind"),
        ("olx:property ol:", "olx:property ol:filePath, ol:", "only `add` can set"),
        ('olx:token "', 'olx:token "../', "olx:token"),
        ('"chips/c1.png"', '"chips/c2.png"', "two images are called"),
        ('"0.15"', '"-1"', "pixelSize"),
        ("olx:madeFrom", "olx:from", "ol:eloScore has no olx:madeFrom"),
        (r"{\"where\": \"<urn:ontolens:vocabulary#site", r"{\"x\": \"<urn:ontolens:vocabulary#filePath", "aliases"),
    ],
)
def test_an_edited_export_is_refused(ripples, new, old, new_text, message):
    ripples.rate(write_votes("votes.csv", vote_rows(range(6), 20)))
    ripples.annotate(write("more.csv", "file,where\nc0,B\n"), map={"where": "ol:site"})
    ripples.export("e.ttl")
    text = Path("e.ttl").read_text("utf-8")
    assert old in text
    write("e.ttl", text.replace(old, new_text))
    with refused(new, rf"e\.ttl.*{message}"):
        new.add(table="e.ttl")
    with refused(ripples, message):
        ripples.annotate("e.ttl")


def test_only_add_opens_what_an_export_names_and_only_as_an_image(chips, new):
    chips.export("e.ttl")
    write("notes.txt", "no picture")
    write("e.ttl", Path("e.ttl").read_text("utf-8").replace('ol:filePath "chips/a.png"', 'ol:filePath "notes.txt"'))
    with pytest.raises(OntolensError, match=r"notes\.txt"):
        new.add(table="e.ttl")
    new.add("chips")
    new.annotate("e.ttl")
    assert values_of(new, "ol:filePath")["chips/a.png"] == "../../chips/a.png"
