import io
import json
import shutil
import socket
import threading
from pathlib import Path

import pyoxigraph
import pytest
import rdflib
from helpers import refused, write
from rdflib.query import Result

from ontolens import Iri, OntolensError

RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?image }"


@pytest.fixture
def listener():
    """The address of a local socket that no one may call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_rows_are_python_values(points):
    query = "SELECT ?type ?depth ?view { ?image ol:name ?name ; ol:bottomType ?type OPTIONAL { ?image :depth ?depth } }"
    rows = list(points.sparql(query, bind={"name": "p1"}))
    assert rows == [{"type": Iri("urn:ontolens:vocabulary#Ripples"), "depth": 20.5, "view": None}]


def test_a_triple_from_two_sources_counts_once(points):
    points.annotate(write("again.csv", "image,view,bottom type\np0,dorsal,Ripples;Fine ripples\n"))
    query = "SELECT (COUNT(*) AS ?n) { ?image ol:view ol:Dorsal ; ol:bottomType ol:Ripples }"
    assert list(points.sparql(query)) == [{"n": 2}]


def test_inferred_triples_are_repeated_in_a_graph_of_their_own(points):
    def inferred():
        query = "SELECT ?name { GRAPH ol:inferred { ?image ol:bottomType ol:Ripples } ?image ol:name ?name }"
        return sorted(row["name"] for row in points.sparql(query))

    assert inferred() == ["p0", "p2"]
    points.edit("p0", {"bottom type": ["Fine ripples", "Ripples"]})
    points.edit("p1", {"bottom type": "Fine ripples"})
    points.remove("p2")
    assert inferred() == ["p1"]
    assert not points.sparql("ASK { GRAPH ?any { ?s ?p ?o } FILTER NOT EXISTS { ?s ?p ?o } }")


def test_a_store_of_another_layout_is_built_again(points):
    assert points.sparql("ASK {}")
    (store,) = Path("collection/cache/graph").iterdir()
    shutil.rmtree(store)
    pyoxigraph.Store(store).flush()
    points.edit("p3", {"depth": 1})
    assert points.sparql("ASK { GRAPH ol:inferred { ?image ol:bottomType ol:Ripples } }")


def test_relative_iris_in_a_file_are_those_of_a_file_beside_it(points, cli):
    points.annotate(write("rdf/notes.ttl", ":tow a rdf:Property . <wreck> :service 'tug' ."))
    assert "tug" in cli("sparql", "collection", write("rdf/q.rq", "SELECT * { <wreck> :service ?s }")).out


def test_ask_and_construct(points):
    assert points.sparql("ASK { ?image :depth 30 }")
    assert not points.sparql("ASK { ?image :depth 31 }")
    graph = points.sparql("CONSTRUCT WHERE { ?image :depth ?depth }").serialize("turtle")
    assert len(rdflib.Graph().parse(data=graph)) == 5


@pytest.mark.parametrize("format", ["json", "xml", "tsv", "csv"])
def test_w3c_formats(points, cli, format):
    write("query.rq", "\ufeffSELECT ?host { ?image :host ?host ; :depth 30 }\r\n")
    printed = cli("sparql", "collection", "query.rq", "--format", format).out
    assert [str(row.host) for row in Result.parse(io.BytesIO(printed.encode()), format=format)] == ["Mugil, grey"]


@pytest.mark.parametrize(
    "pattern",
    [
        "SERVICE <URL> { ?image ?p ?o }",
        "?image ?p ?o service silent<URL>{ ?image ?p ?o }",
        "service:sparql{ ?image ?p ?o }",
        "?image ?p ?o # a comment\rSERVICE <URL> { ?image ?p ?o }",
        r"?image ?p ?o FILTER(?o != '\u0022\u005C') SERVICE <URL> { ?image ?p ?o }",
        r"\u0053ERVICE <URL> { ?image ?p ?o }",
        "?image ?p ?o FILTER EXISTS { SERVICE <URL> { ?image ?p ?o } }",
    ],
)
def test_service_is_refused(points, listener, pattern):
    query = f"PREFIX : <URL> SELECT ?image {{ {pattern} }}".replace("URL", listener)
    with refused(points, "SERVICE"):
        points.sparql(query, timeout=5)
    with refused(points, "SERVICE"):
        points.search("p0", where=query, timeout=5)


def test_the_word_service_is_fine_elsewhere(points):
    points.edit("p1", {"service": "Fisheries Service"})
    where = "?image :service ?service FILTER(CONTAINS(?service, 'Service')) # SERVICE <urn:x> {}"
    assert points.names(where=where) == ["p1"]


@pytest.mark.parametrize(
    "update", ["DELETE WHERE { ?s ?p ?o }", "PREFIX a: <urn:a> insert data { a: a: a: }", "LOAD <URL>"]
)
def test_updates_are_refused(points, listener, update):
    with refused(points, "updates"):
        points.sparql(update.replace("URL", listener))
    with refused(points, "updates"):
        points.search("p0", where=update.replace("URL", listener))


def test_an_update_cannot_follow_a_query(points):
    with refused(points, "syntax error"):
        points.sparql("ASK {} ; DROP ALL")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("?image :depth ?d FILTER(?d > )", r"line 1, column 30: \) is not expected"),
        ("?image :depth ?d .\n  ?image zz:view ?v", "line 2, column 10: the prefix zz: is unknown"),
        ("?image :depth ?d FILTER(?d > 1", "line 1, column 31: the query ends too soon"),
        ("?image :host Liza . ?image :depth 1", "line 1, column 14: Liza is not expected"),
        ("?image :host 'Liza . ?image :depth ?d", "column 14: this string is not closed"),
        ("?image :depth ?d FILTER(?d >> 1) . ?image :service ?s . ?image :host ?h", "column 29: > is not expected"),
        ("SELECT ?image (COUNT(*) AS ?n) { ?image :depth ?d }", "contains a variable that is unbound"),
        ("?chip ol:view ol:Dorsal", r"must use \?image"),
        ("SELECT ?view { ?image ol:view ?view }", r"must return \?image"),
        ("?image ol:bottomType ol:Riples", r"ol:Riples is not a known term. Did you mean ol:Ripples\?"),
        ("(" * 500, "nests brackets"),
        (" " * 1_000_001, "limit is 1,000,000"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_filters_name_their_fault(points, where, message):
    with refused(points, message):
        points.search("p0", where=where)


def test_bound_text_stays_text(points):
    hostile = '" } UNION { ?image ?p ?o } # \\u0022 \\'
    points.edit("p2", {"host": hostile})
    for where in ("?image :host ?host", "?image :host ?h FILTER(STR(?h) = ?host)"):
        assert points.names(where=where, bind={"host": hostile}) == ["p2"]


def test_terms_can_be_bound(points):
    for term in (points.term("ripples"), rdflib.URIRef("urn:ontolens:vocabulary#Ripples")):
        assert points.names(where="?image ol:bottomType ?type", bind={"type": term}) == ["p0", "p1", "p2"]
    with refused(points, r"\?typo, which the query does not use"):
        points.names(where="?image ol:bottomType ?type", bind={"typo": 1})


def test_a_runaway_query_is_stopped_and_the_next_one_runs(points):
    with refused(points, "stopped after 0.3 s"):
        points.sparql(RUNAWAY, timeout=0.3)
    assert points.sparql("ASK {}")


def test_results_can_be_read_on_another_thread(points):
    results, rows = points.sparql("SELECT ?image { ?image a ol:Image }"), []
    thread = threading.Thread(target=lambda: rows.extend(results))
    thread.start()
    thread.join()
    assert len(rows) == len(json.loads(results.serialize("json"))["results"]["bindings"]) == 6


def test_rdf_files_fetch_nothing(points, listener):
    report = points.annotate(write("imports.ttl", f"<urn:o> owl:imports <{listener}> ."))
    assert listener in report.notes[0]
    with pytest.raises(OntolensError, match="context"):
        points.annotate(write("remote.jsonld", json.dumps({"@context": listener, "@id": "urn:a", "name": "x"})))
    entity = f"""<!DOCTYPE r [<!ENTITY e SYSTEM "{listener}">]>
        <RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Description><value>&e;</value></Description></RDF>"""
    with pytest.raises(OntolensError, match="entity"):
        points.annotate(write("entity.rdf", entity))
