"""ol:distance gives a search's distances, and faiss changes no answer."""

import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from helpers import refused, save_noise, write
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import bind_for
from strategies import LITERALS, TERMS, patterns

from ontolens import Collection, Iri
from ontolens.searching import asking
from ontology.namespaces import IMAGES
from ontology.sparql import distance

ALL = "SELECT ?name ?d {{ ?image ol:name ?name BIND({} AS ?d) }}"


def distances(collection, call, **bind):
    return {row["name"]: row["d"] for row in collection.sparql(ALL.format(call), bind=bind)}


def searched(collection, name):
    return {name: 0.0} | {hit.name: hit.distance for hit in collection.search(name, k=len(collection))}


@pytest.fixture
def measured():
    """The images that each query was confined to."""
    with mock.patch.object(asking.Query, "confined", autospec=True, side_effect=asking.Query.confined) as spy:
        yield lambda: [len(call.args[3]) for call in spy.call_args_list]


@pytest.mark.parametrize("count", [40, distance._MISSES_FOR_A_TABLE + 200])
@pytest.mark.parametrize("learn", [False, True])
def test_distances_are_those_of_a_search(collection, count, learn):
    vectors = 1e6 + np.random.default_rng(0).standard_normal((count, 37))
    collection.add_vectors([f"v{n}" for n in range(count)], vectors, {"kind": [f"k{n % 3}" for n in range(count)]})
    if learn:
        collection.learn("kind")
    assert bool(collection.search("v1").learned_by) == learn
    assert distances(collection, 'ol:distance(?image, "v1")') == searched(collection, "v1")


@pytest.mark.parametrize(
    ("call", "bind"),
    [
        ('ol:distance("chips/b.png", ?image)', {}),
        ("ol:distance(?image, 'B')", {}),
        (r'ol:distance(?image, "\u0062.png"^^xsd:string)', {}),
        (f"ol:distance(?image, <{IMAGES}chips/b.png>)", {}),
        ("ol:distance(?image, ?like)", {"like": "b"}),
        ("ol:distance(?like, ?name)", {"like": Iri(f"{IMAGES}chips/b.png")}),
        ('ol:distance(?image, CONCAT("chips/", "b"))', {}),
    ],
)
def test_ways_to_name_the_image(chips, call, bind):
    assert distances(chips, call, **bind) == searched(chips, "chips/b.png")


def test_pairs(points):
    query = "SELECT * { ?a ol:name ?m . ?b ol:name ?n BIND(ol:distance(?a, ?b) AS ?d) }"
    found = {(row["m"], row["n"]): row["d"] for row in points.sparql(query)}
    assert found == {(f"p{m}", f"p{n}"): abs(m - n) for m in range(6) for n in range(6)}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('ol:distance(?image, "chips/bb")', r"'chips/bb' names no image in the collection. Did you mean b\?"),
        ('ol:distance(?image, "a")', "could be chips/a.png, more/a.png"),
        ('ol:distance(?image, "outside.png")', "names no image"),
        (f"ol:distance(?image, <{IMAGES}none>)", "is neither"),
        ("ol:distance(ol:Coral, ?image)", "ol:Coral is neither"),
        ("ol:distance(?image, 17)", "17 is neither"),
        ("ol:distance(?image)", "needs two images"),
        ('ol:distance(?image, "b", "c")', "needs two images"),
        ('ol:distance(?image, "b" "c")', "syntax error"),
    ],
)
def test_bad_calls(chips, call, message):
    chips.add(save_noise("more/a.png", 7).parent)
    save_noise("outside.png", 8)
    with refused(chips, message):
        distances(chips, call)
    with refused(chips, message):
        chips.names(where=f"?image a ol:Image FILTER({call} < 1)")


def test_a_path_is_not_followed(chips):
    shutil.copy("chips/a.png", "b.png")
    assert distances(chips, 'ol:distance(?image, "b.png")')["chips/b.png"] == 0


def test_a_variable_that_is_no_image_gives_no_distance(points):
    results = points.sparql('SELECT ?d { VALUES ?x { "p9" ol:Coral 3 "p2" } BIND(ol:distance(?x, "p0") AS ?d) }')
    assert [row["d"] for row in results] == [None, None, None, 2]
    assert ["'p9' names no image" in note for note in results.notes] == [True]


def test_a_syntax_error_is_placed_in_the_text_as_written(points):
    query = 'SELECT * { ?image :depth ?x BIND(ol:distance(?image, "p0") AS ?d)\nFILTER(?x > ) } ORDER BY ?d LIMIT 1'
    with refused(points, "line 2, column 13"):
        points.sparql(query)


NEAR = 'SELECT ?image ?d { ?image a ol:Image BIND(ol:distance(?image, "p0") AS ?d) } ORDER BY ?d LIMIT 2'


def test_answers_follow_every_write(points):
    def second():
        return [row["d"] for row in points.sparql(NEAR)][1], distances(points, 'ol:distance(?image, "p0")')["p2"]

    assert second() == (1, 2)
    with Collection("collection") as other:
        other.add_vectors(["p2"], [[0.5, 0]])
        assert second() == (0.5, 0.5)
        other.add_vectors(["p0"], [[4.25, 0]])
        assert second() == (0.25, 3.75)
        other.remove("p4")
        assert second() == (0.75, 3.75)
        other.remove("p0")
    with refused(points, "names no image"):
        points.sparql(NEAR)


def test_aggregating_over_the_nearest(points, measured):
    query = """SELECT ?view (AVG(?depth) AS ?mean) {
        { SELECT ?image { ?image a ol:Image BIND(ol:distance(?image, "p0") AS ?d) } ORDER BY ?d LIMIT 2 OFFSET 1 }
        ?image ol:view ?view ; :depth ?depth } GROUP BY ?view ORDER BY ?view"""
    assert [row["mean"] for row in points.sparql(query)] == [30, 20.5]
    assert measured()[-1] == 4


@pytest.mark.parametrize(
    "select",
    [
        'SELECT ?image { ?image ol:view ol:Dorsal } ORDER BY ol:distance(?image, "p5") LIMIT 1',
        'SELECT ?image (ol:distance("p5", ?image) AS ?d) { ?image ol:view ol:Dorsal } ORDER BY ASC(?d) ?image LIMIT 1',
        'select * { ?image :depth ?x filter(?x > 15) bind(ol:distance(?image, "p5") as $d) } order by ?d limit 1',
    ],
)
def test_faiss_serves_filters_too(points, measured, select):
    assert points.names(where=select) == ["p5"]
    assert measured()[-1] == 2


def test_counting_no_neighbours(points):
    query = f"SELECT (COUNT(*) AS ?n) {{ {NEAR.replace('a ol:Image', 'ol:bottomType ol:Rock')} }}"
    assert list(points.sparql(query)) == [{"n": 0}]


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """Many equal distances, repeated values, and things with depths that are no images."""
    folder, random = Path(tmp_path_factory.mktemp("grid")), np.random.default_rng(0)
    names = [f"i{n}" for n in range(80)]
    pools = {"ol:bottomType": TERMS, ":depth": LITERALS[:12], ":mixed": LITERALS[:-2] + TERMS[:2], "a": TERMS[:2]}
    turtle = "<urn:wreck> :depth 1 . [] :depth 2 .\n" + "".join(
        f"<{IMAGES}{name}> {predicate} {value} .\n"
        for name in names
        for predicate, pool in pools.items()
        for value in random.choice(pool, random.choice([0, 1, 1, 2]))
    )
    with Collection(folder / "collection", create=True) as collection:
        collection.add_vectors(names, random.integers(0, 7, (len(names), 2)) / 10)
        collection.annotate(write(folder / "values.ttl", turtle))
        yield collection


@st.composite
def nearest_queries(draw):
    """Ordered by all that they return, so that only one answer is right."""

    def either(*choices):
        return draw(st.sampled_from(choices))

    call = either('ol:distance(?image, "i{}")', 'ol:distance("i{}", ?image)').format(draw(st.integers(0, 9)))
    before = either("", "?image a ol:Image .", "?image ol:bottomType ?type .", "OPTIONAL { ?image :mixed 1 }")
    after = either("", "", "FILTER(?d > 0)", "FILTER(?d > 0.35)", "FILTER(?d < 0.15)", "?image :mixed ?later")
    body = f"{before} {draw(patterns() | st.just(''))} BIND({call} AS ?d) {after}"
    returned = either("?image ?d", "?d", "?image ?d ?type")
    order = f"{either('?d', '?d', 'ASC(?d)', call, 'DESC(?d)', '?image', '(0 - ?d)')} {returned}"
    limit, offset = f"LIMIT {draw(st.integers(0, 12))}", f"OFFSET {draw(st.integers(0, 9))}"
    sliced = either(limit, limit, f"{limit} {offset}", f"{offset} {limit}", offset)
    select = f"SELECT {either('', 'DISTINCT')} {returned} {{ {body} }} ORDER BY {order} {sliced}"
    around = either("{}", "{}", "{{ {} }} ?image :depth ?outer", "GRAPH ol:inferred {{ {} }}")
    return select if around == "{}" else f"SELECT * {{ {around.format(select)} }} ORDER BY {returned} ?outer"


@settings(max_examples=3 * settings().max_examples)
@given(query=nearest_queries())
def test_faiss_gives_what_plain_evaluation_gives(grid, query):
    served = grid.sparql(query, bind=bind_for(query))
    with mock.patch.object(asking, "nearest_selects", return_value=[]):
        assert served.terms == grid.sparql(query, bind=bind_for(query)).terms


def test_what_is_no_image_sorts_first(grid):
    query = 'SELECT ?d { ?x :depth ?depth BIND(ol:distance(?x, "i0") AS ?d) } ORDER BY ?d LIMIT 3'
    assert [row["d"] is None for row in grid.sparql(query)] == [True, True, False]


def test_a_mistyped_variable_is_pointed_out(points):
    found = points.sparql('SELECT ?d { ?image a ol:Image BIND(ol:distance(?img, "p0") AS ?d) } ORDER BY ?d LIMIT 2')
    assert list(found) == [{"d": None}] * 2 and "gives ?img a value" in found.notes[0]
