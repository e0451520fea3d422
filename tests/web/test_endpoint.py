"""The SPARQL 1.1 Protocol, as HTTP and through the clients that users hold."""

import io
import socket

import pytest
import rdflib
import SPARQLWrapper as wrapper  # noqa: N813
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from rdflib.query import Result

from ontolens.web.negotiation import preferred

pytestmark = pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")  # Both clients use it themselves.

OL = rdflib.Namespace("urn:ontolens:vocabulary#")
OWN = rdflib.Namespace("urn:ontolens:collection#")
SD = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")
SELECT = "SELECT ?host { ?image :host ?host ; :depth 30 }"
CONSTRUCT = "CONSTRUCT WHERE { ?image :depth ?depth }"
DIRECT = {"Content-Type": "application/sparql-query"}


@pytest.fixture
def client(points, serve):
    return serve(points)


def ask(client, query, accept="*/*", **parameters):
    return client.get("/sparql", params={"query": query, **parameters}, headers={"Accept": accept})


def values(response):
    return [each["value"] for row in response.json()["results"]["bindings"] for each in row.values()]


def test_the_three_ways_to_send_a_query_and_every_format(points, client):
    text = 'SELECT ("é+&=%" AS ?text) {}'
    assert values(ask(client, text)) == ["é+&=%"]
    assert values(client.post("/sparql", data={"query": text})) == ["é+&=%"]
    assert values(client.post("/sparql", content=text, headers=DIRECT)) == ["é+&=%"]

    tables = ["application/sparql-results+json", "application/sparql-results+xml", "text/csv"]
    for media_type in [*tables, "text/tab-separated-values"]:
        response = ask(client, SELECT, media_type)
        assert response.headers["content-type"].partition(";")[0] == media_type
        rows = Result.parse(io.BytesIO(response.content), content_type=media_type)
        assert [str(row.host) for row in rows] == ["Mugil, grey"]
    expected = set(points.graph().triples((None, OWN.depth, None)))
    for media_type in ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"]:
        response = ask(client, CONSTRUCT, media_type)
        assert response.headers["content-type"].partition(";")[0] == media_type
        assert set(rdflib.Graph().parse(data=response.content, format=media_type)) == expected != set()
    assert ask(client, SELECT, "text/turtle").status_code == ask(client, CONSTRUCT, "text/csv").status_code == 406


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("", "text/a"),
        ("*/*", "text/a"),
        ("image/*", "image/c"),
        ("text/a;q=0.2, TEXT/B ; charset=utf-8 ; q=0.9, */*;q=0.5", "text/b"),
        ("text/*, text/a;q=0", "text/b"),
        ("image/c, */*", "image/c"),
        ("text/a;q=high, text/b;q=.1", "text/b"),
        ("text/a;q=nan, text/html, */*;q=0", None),
    ],
)
def test_negotiation(accept, chosen):
    assert preferred(accept, ["text/a", "text/b", "image/c"]) == chosen


def test_csv_is_that_of_the_command_line_and_runs_no_formula(client, cli):
    query = 'SELECT * { VALUES (?a ?b ?c) { ("=1+1" -2 UNDEF) } }'
    assert ask(client, query, "text/csv").text == "a,b,c\n'=1+1,-2,\n"
    assert cli("sparql", "collection", query, "--format", "csv").out == "a,b,c\n'=1+1,-2,\n"


def test_graph_parameters_are_honoured_or_refused(client):
    inferred, rippled = str(OL.inferred), "{ ?image ol:bottomType ol:Ripples }"
    count = "SELECT (COUNT(*) AS ?n) "
    assert values(ask(client, count + rippled)) == ["3"]
    assert values(ask(client, count + rippled, **{"default-graph-uri": inferred})) == ["2"]
    assert values(ask(client, f"{count} FROM <urn:other> {rippled}", **{"default-graph-uri": inferred})) == ["2"]
    assert values(ask(client, f"{count} {{ GRAPH ?g {rippled} }}", **{"named-graph-uri": inferred})) == ["2"]
    assert values(ask(client, f"{count} {{ ?s ?p ?o }}", **{"named-graph-uri": inferred})) == ["0"]
    nearest = f'SELECT ?d {rippled[:-1]} BIND(ol:distance(?image, "p1") AS ?d) }} ORDER BY ?d LIMIT 1'
    assert values(ask(client, nearest, **{"default-graph-uri": inferred})) == ["1"]
    for name in ("default-graph-uri", "named-graph-uri"):
        response = client.post("/sparql", params={name: "urn:other"}, content=SELECT, headers=DIRECT)
        assert (response.status_code, "no graph <urn:other>" in response.json()["detail"]) == (400, True)


def test_refusals_name_their_cause(points, client):
    before = points.info()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        service = f"ASK {{ SERVICE <http://127.0.0.1:{listener.getsockname()[1]}/> {{ ?s ?p ?o }} }}"
        as_update = {"Content-Type": "application/sparql-update"}
        for response, status, words in [
            (ask(client, service), 400, "SERVICE is refused"),
            (ask(client, "DROP ALL"), 400, "updates"),
            (client.post("/sparql", data={"update": "DROP ALL"}), 400, "updates"),
            (client.post("/sparql", content="DROP ALL", headers=as_update), 400, "updates"),
            (ask(client, "SELECT * {\n ?a ?b }"), 400, "line 2, column 8"),
            (ask(client, "ASK { ?a ol:veiw ?b }"), 400, "Did you mean ol:view?"),
            (ask(client, ""), 400, "empty"),
            (ask(client, ["ASK {}", "ASK {}"]), 400, "one `query`"),
            (client.post("/sparql", data={"other": "ASK {}"}), 400, "one `query`"),
            (client.post("/sparql", json={"query": "ASK {}"}), 415, "application/sparql-query"),
            (client.post("/sparql", content=b"ASK { \xff }", headers=DIRECT), 400, "UTF-8"),
            (client.get("/sparql?query=%ff"), 400, "UTF-8"),
            (client.get("/sparql?" + "a&" * 200), 400, "100 parameters"),
            (ask(client, "CONSTRUCT { <urn:a> <urn:1/> 1 } {}", "application/rdf+xml"), 400, "cannot be written"),
            (client.put("/sparql"), 405, "Not Allowed"),
        ]:
            assert response.status_code == status and words in response.json()["detail"], response.text
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert points.info() == before


def test_with_no_query_a_program_gets_the_service_description_and_a_browser_the_page(client):
    address = f"{client.base_url}/sparql"
    described = rdflib.Graph().parse(address)
    service = described.value(predicate=SD.endpoint, object=rdflib.URIRef(address))
    assert described.value(service, SD.extensionFunction) == OL.distance
    assert client.get("/sparql").headers["content-type"].startswith("text/turtle")
    assert "<textarea" in client.get("/sparql", headers={"Accept": "text/html,application/xml;q=0.9,*/*;q=0.8"}).text


@pytest.mark.parametrize("needs_token", [False, True])
def test_rdflib(points, serve, needs_token):
    client = serve(points, needs_token=needs_token)
    address = f"{client.base_url}/sparql"
    headers = {"Authorization": f"Bearer {client.server.site.keys.owner_token}"} if needs_token else {}
    (count,) = points.sparql("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")
    for method, format in [("GET", "xml"), ("POST", "json"), ("POST_FORM", "xml")]:
        store = SPARQLStore(address, returnFormat=format, method=method, headers=headers)
        for graph in (rdflib.Graph(store), rdflib.Graph(store, rdflib.graph.DATASET_DEFAULT_GRAPH_ID)):
            image = graph.value(predicate=OL.name, object=rdflib.Literal("p1"))
            assert list(graph.triples((image, OL.view, None))) == [(image, OL.view, OL.Ventral)]
            assert (image, OL.view, OL.Ventral) in graph and (image, OL.view, OL.Dorsal) not in graph
            assert len(graph) == count["n"]
            assert [str(row.host) for row in graph.query(SELECT)] == ["Mugil, grey"]
            depths = graph.query("SELECT ?d { ?image :depth ?d }", initBindings={"image": image})
            assert [float(row.d) for row in depths] == [20.5]
        assert len(list(rdflib.Graph(store, OL.inferred).subjects(OL.bottomType, OL.Ripples))) == 2
    assert len(graph.query(CONSTRUCT)) == 5
    if needs_token:
        assert rdflib.Graph(SPARQLStore(address, params={"token": client.server.site.keys.owner_token})).query("ASK {}")
        assert ask(client, SELECT).status_code == 401


@pytest.mark.parametrize("needs_token", [False, True])
def test_sparqlwrapper(points, serve, needs_token):
    client = serve(points, needs_token=needs_token)
    endpoint = wrapper.SPARQLWrapper(f"{client.base_url}/sparql")
    if needs_token:
        endpoint.addCustomHttpHeader("Authorization", f"Bearer {client.server.site.keys.owner_token}")

    def converted(query, format):
        endpoint.setQuery(query)
        endpoint.setReturnFormat(format)
        return endpoint.queryAndConvert()

    for method, encoding in [("GET", wrapper.URLENCODED), ("POST", wrapper.URLENCODED), ("POST", wrapper.POSTDIRECTLY)]:
        endpoint.setMethod(method)
        endpoint.setRequestMethod(encoding)
        assert converted(SELECT, wrapper.JSON)["results"]["bindings"][0]["host"]["value"] == "Mugil, grey"
        assert converted(SELECT, wrapper.XML).getElementsByTagName("literal")[0].firstChild.data == "Mugil, grey"
        assert converted(SELECT, wrapper.CSV) == b'host\n"Mugil, grey"\n'
        assert converted(SELECT, wrapper.TSV) == b'?host\n"Mugil, grey"\n'
        assert converted("ASK { ?image :depth 31 }", wrapper.JSON)["boolean"] is False
        for format in (wrapper.XML, wrapper.RDFXML, wrapper.JSONLD):
            assert len(converted(CONSTRUCT, format)) == 5
        for format in (wrapper.TURTLE, wrapper.N3):
            assert len(rdflib.Graph().parse(data=converted(CONSTRUCT, format), format="turtle")) == 5
    with pytest.raises(wrapper.SPARQLExceptions.QueryBadFormed, match="updates"):
        converted("DROP ALL", wrapper.JSON)
