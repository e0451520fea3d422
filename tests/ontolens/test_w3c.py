"""The W3C SPARQL 1.1 query tests: whatever plain pyoxigraph passes, we pass."""

import re
from pathlib import Path

import pyoxigraph as ox
import pytest
import w3c

from ontolens import OntolensError
from ontology.errors import OntologyError
from ontology.namespaces import PREFIXES
from ontology.sparql.engine import Context, Engine
from ontology.sparql.query import Query, QuerySyntaxError

PAGE = Path(__file__).parents[2] / "docs/sparql.md"


@pytest.fixture
def cases(real_data):
    found = list(w3c.cases(real_data / "w3c-sparql11"))
    assert not [case.name for case in found if "service" in case.text.lower()]  # Plain pyoxigraph would follow it.
    return found


def passes(case, ask, syntax_error):
    try:
        answer = ask(case)
    except syntax_error:
        return case.kind == "NegativeSyntaxTest11"
    except (RuntimeError, OntologyError):  # It parsed, and could not be evaluated.
        return case.kind == "PositiveSyntaxTest11"
    return w3c.is_expected(case, answer) if case.result else case.kind == "PositiveSyntaxTest11"


def ask_plainly(case):
    return case.fill(ox.Store()).query(case.text, base_iri=case.query.as_uri())


def parsed(results):
    if results.is_graph:
        return ox.parse(results.serialize("ntriples"), ox.RdfFormat.N_TRIPLES)
    return ox.parse_query_results(results.serialize("json"), ox.QueryResultsFormat.JSON)


def test_our_layer_passes_what_pyoxigraph_passes_and_the_docs_list_the_rest(cases, tmp_path):
    engine, stores = Engine(), {}

    def ask(case):
        if (case.data, case.graphs) not in stores:
            stores[case.data, case.graphs] = path = tmp_path / f"store-{len(stores)}"
            case.fill(ox.Store(path)).flush()
        query = Query(case.text, PREFIXES, case.query.as_uri())
        return parsed(engine.run(stores[case.data, case.graphs], query, Context({})))

    try:
        failed = {case.name for case in cases if not passes(case, ask, QuerySyntaxError)}
    finally:
        engine.close()
    assert failed - {case.name for case in cases if not passes(case, ask_plainly, SyntaxError)} == set()
    section = PAGE.read_text("utf-8").partition("## Conformance")[2]
    assert set(re.findall(r"`([a-z-]+/[\w-]+)`", section)) == failed
    assert f"{len(cases) - len(failed)} of the {len(cases)} " in section


def sees_the_vocabulary(case, collection):
    """Whether the answer is changed by what every collection holds, with no help from our SPARQL layer."""
    store = case.fill(ox.Store())
    store.extend(collection)
    return not w3c.is_expected(case, store.query(case.text, base_iri=case.query.as_uri()))


def test_a_collection_passes_them_where_it_can_hold_the_data(cases, collection):
    def ask(case):
        return parsed(collection.sparql(case.text, base=case.query.as_uri()))

    vocabulary = list(parsed(collection.sparql("CONSTRUCT WHERE { ?s ?p ?o }")))
    usable = [case for case in cases if case.result and not case.graphs and passes(case, ask_plainly, SyntaxError)]
    usable = [case for case in usable if not sees_the_vocabulary(case, vocabulary)]
    failed, loaded = [], None
    for case in sorted(usable, key=lambda case: str(case.data)):
        if case.data != loaded:
            loaded = case.data
            triples = ox.parse(path=loaded, base_iri=loaded.as_uri()) if loaded else []
            ox.serialize(triples, "data.nt", ox.RdfFormat.N_TRIPLES)
            collection.annotate("data.nt")  # It replaces what the file said before.
        if not passes(case, ask, OntolensError):
            failed.append(case.name)
    assert failed == []
    assert f"{len(usable)} also pass through" in " ".join(PAGE.read_text("utf-8").split())
