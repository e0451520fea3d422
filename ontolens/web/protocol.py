"""The SPARQL 1.1 Protocol: what a request asks, and the formats of the answer."""

from typing import NamedTuple
from urllib.parse import parse_qs

from fastapi import HTTPException, Request

from ontolens.web.negotiation import preferred
from ontology.namespaces import DISTANCE, INFERRED

# Media types and their formats. Each format's own type comes before the others that clients know it by.
TABLE_TYPES = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/xml": "xml",
    "text/xml": "xml",
}
GRAPH_TYPES = {
    "text/turtle": "turtle",
    "application/n-triples": "ntriples",
    "application/rdf+xml": "xml",
    "application/ld+json": "json",
    "application/json": "json",
    "application/xml": "xml",
    "text/plain": "ntriples",
}
FORM, DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"

_RDFLIB_DEFAULT_GRAPH = "urn:x-rdflib:default"
_MOST_PARAMETERS = 100
_NO_UPDATES = "SPARQL updates are refused. Change annotations with `annotate`, or on an image's page."


class Operation(NamedTuple):
    query: str | None
    default_graphs: list[str]
    named_graphs: list[str]


async def read_operation(request: Request) -> Operation:
    try:
        parameters = await _parameters(request)
    except UnicodeDecodeError:
        raise HTTPException(400, "The query is not UTF-8 text.") from None
    except ValueError:
        raise HTTPException(400, f"A request may hold up to {_MOST_PARAMETERS} parameters.") from None
    if "update" in parameters:
        raise HTTPException(400, _NO_UPDATES)
    queries = parameters.get("query", [])
    if len(queries) > 1 or (request.method == "POST" and not queries):
        raise HTTPException(400, f"Give one `query`, and not {len(queries)}.")
    default, named = (list(filter(None, parameters.get(f"{each}-graph-uri", []))) for each in ("default", "named"))
    if default == [_RDFLIB_DEFAULT_GRAPH] and not named:
        default = []
    for graph in {*default, *named} - {INFERRED[1:-1]}:
        raise HTTPException(
            400,
            f"There is no graph <{graph}>. The only named graph is {INFERRED}."
            " For the whole collection, leave out default-graph-uri and named-graph-uri.",
        )
    return Operation(queries[0] if queries else None, default[:1], named[:1])


async def _parameters(request: Request) -> dict[str, list[str]]:
    encoded, direct = request.scope["query_string"], []
    if request.method == "POST":
        content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if content_type == "application/sparql-update":
            raise HTTPException(400, _NO_UPDATES)
        if content_type == FORM:
            encoded += b"&" + await request.body()
        elif content_type == DIRECT:
            direct = [(await request.body()).decode("utf-8-sig")]
        else:
            raise HTTPException(415, f"POST a query as {DIRECT}, or as the field `query` of {FORM}.")
    parameters = parse_qs(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_PARAMETERS)
    return {**parameters, "query": parameters.get("query", []) + direct}


def negotiated(accept: str, *, is_graph: bool) -> tuple[str, str]:
    """The media type, and its format."""
    offered = GRAPH_TYPES if is_graph else TABLE_TYPES
    if (media_type := preferred(accept, offered)) is None:
        result = "A graph" if is_graph else "The result of SELECT or ASK"
        raise HTTPException(406, f"{result} comes as {', '.join(list(offered)[:4])}. The Accept header allows none.")
    return media_type, offered[media_type]


def service_description(endpoint: str) -> str:
    """As a query, so that it comes in every format that a graph does."""
    return f"""
        PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>
        PREFIX formats: <http://www.w3.org/ns/formats/>
        CONSTRUCT {{
          [] a sd:Service ;
            sd:endpoint {endpoint} ;
            sd:supportedLanguage sd:SPARQL11Query ;
            sd:resultFormat formats:SPARQL_Results_JSON, formats:SPARQL_Results_XML, formats:SPARQL_Results_CSV,
              formats:SPARQL_Results_TSV, formats:Turtle, formats:N-Triples, formats:RDF_XML, formats:JSON-LD ;
            sd:extensionFunction {DISTANCE} ;
            sd:defaultDataset [
              a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ; sd:namedGraph [ a sd:NamedGraph ; sd:name {INFERRED} ]
            ]
        }} WHERE {{}}"""
