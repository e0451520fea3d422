import inspect
import re
from contextlib import suppress

import pyoxigraph
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from strategies import PARAMETERS, filters

from ontology.errors import OntologyError
from ontology.namespaces import PREFIXES
from ontology.sparql import planner
from ontology.sparql.planner import plan_filter
from ontology.sparql.query import Filter
from ontology.sparql.tokens import tokenize


def plan(text, parameters=()):
    return plan_filter(Filter(text, PREFIXES), parameters)


@pytest.mark.parametrize(
    "text",
    [
        "?image ol:bottomType ol:Ripples",
        "?image a ol:Image ; ol:bottomType ol:Ripples, ol:Coral ; ol:eloScore ?e FILTER(?e > ?least) .",
        "?image :depth ?d FILTER(?d>=-1.5&&?d<3e2||!(?d!=7))",
        "?image :depth ?d FILTER(?d<?least&&?d>3)",
        "VALUES ?d {-1.5} ?image :depth ?d",
        "?image ol:site ?s filter(?s NOT IN (:A, <urn:b>))",
        "{ ?image :host 'a\tb' } UNION { ?image :host \"déface\" } MINUS { ?image ol:view ol:Dorsal }",
        "?image ol:site ?s FILTER NOT EXISTS { ?image ol:view ?v } # a comment\r ?image :depth 5.",
        "PREFIX x: <urn:x#> SELECT DISTINCT ?image WHERE { $image x:p true }",
        " . ".join(f"?image :p{n} ?v{n}" for n in range(100)),
    ],
)
def test_common_shapes_are_planned(text):
    assert plan(text, {"least"}) is not None


@pytest.mark.parametrize(
    "text",
    [
        "?image :a ?x ; :b ?x",
        "?image :a ?x ; :b ?y FILTER(?x > ?y)",
        "?image :a ?x ; :b ?y FILTER(?x > 1 || ?y > 1)",
        "?image :a ?x { ?image :b 1 FILTER(?x > 1) }",
        "?image :a ?image",
        "?image :a/:b 1",
        "?image :a ?x FILTER(REGEX(?x, 'a'))",
        "MINUS { ?image :a 1 } ?image :b 1",
        "FILTER NOT EXISTS { ?image :a 1 }",
        "SELECT ?image { ?image :a 1 } LIMIT 3",
        r"?image :a 'd\u00e9face'",
        r"?image :a\-b 1",
        "?image :a 'x'@en",
        "?image :a 1 ?image :b 2",
        "?image unknown:a 1",
        "?image :a 1 SERVICE <urn:x> { ?image :b 2 }",
    ],
)
def test_everything_else_is_left_to_oxigraph(text):
    assert plan(text) is None


@pytest.mark.parametrize(
    ("text", "is_planned"),
    [
        ("?image :a ?x FILTER REGEX(?x, 'a')", True),
        ("?image :day ?x ; :b 1 FILTER(?x > '2024-01-01'^^xsd:date)", True),
        ("?image ol:taxon/rdfs:subClassOf* :Liza", True),
        (
            "?image ol:site ?s ; :b ?b . ?s :in ?bay . ?bay rdfs:label ?name FILTER(?name = 'Brest') FILTER(?b > 1)",
            True,
        ),
        ("?image :a ?x ; :b ?y . ?x :near ?y", False),
        ("?image :a ?x . ?x :near ?y . ?image :b ?y", False),
        ("?other :a ?x . ?image :a ?x FILTER(?other != ?image)", False),
        ("?image :a ?x . ?y :b 1", False),
        ("?image :a ?x FILTER(RAND() < ?x)", False),
        ("?image :a/:b|:c 1", False),
    ],
)
def test_what_is_said_of_one_value_alone_can_be_sifted(text, is_planned):
    assert (plan_filter(Filter(text, PREFIXES), (), sifts=True) is not None) == is_planned


def test_random_filters_reach_every_rule_of_the_planner():
    """Or else the tests that hold it to Oxigraph would leave some out."""
    source = inspect.getsource(planner)
    keywords = set(re.findall(r'(?:accept|expect|separated)\((?:self\.\w+, )?"([^"]+)"\)', source))
    assert len(keywords) > 15
    unseen = keywords | {*planner._MIRRORED, "A", "TRUE", "iri", "name", "string", "number"}

    def completes(text):
        if plan_filter(Filter(text, PREFIXES), PARAMETERS, sifts=True):
            unseen.difference_update(*({token.keyword, token.kind} for token in tokenize(text)))
        return not unseen

    with suppress(NoSuchExample):
        find(filters(), completes, settings=settings(max_examples=2000, phases=[Phase.generate], database=None))
    assert unseen == set()


@settings(max_examples=5 * settings().max_examples)
@given(text=filters(), data=st.data())
def test_what_is_planned_is_valid_sparql(text, data):
    start = data.draw(st.integers(0, len(text)))
    slip = data.draw(st.sampled_from(["", *" .;,{}()<>=!:?#'\"-+ea1_%²\n\u00a0", "UNION", "FILTER"]))
    try:
        query = Filter(text[:start] + slip + text[start + data.draw(st.integers(0, 2)) :], PREFIXES)
    except OntologyError:
        return
    if plan_filter(query, ()) is not None:
        assert list(pyoxigraph.Store().query(query.executable({}), prefixes=PREFIXES)) == []
