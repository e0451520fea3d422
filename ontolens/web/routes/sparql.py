"""The SPARQL endpoint, and its page for people."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Request, Response
from starlette.responses import RedirectResponse, StreamingResponse

from ontolens.browsing.choices import ANY_IMAGE
from ontolens.errors import plain_errors
from ontolens.searching.sparql import read_query, run_converted
from ontolens.searching.sparql_examples import Example, examples
from ontolens.searching.sparql_formats import encoded
from ontolens.searching.sparql_table import ResultTable, result_table
from ontolens.web import protocol
from ontolens.web.access import is_foreign
from ontolens.web.negotiation import preferred
from ontolens.web.pages import page
from ontolens.web.served import ServedCollection
from ontolens.web.site import Site, TheSite
from ontology import terms
from ontology.sparql.query import Filter

router = APIRouter(tags=["SPARQL"])

_PIECE_BYTES = 2**18
_SAMPLE = "SELECT ?name { ?image ol:name ?name } LIMIT 10"
_TEXT = {"type": "string"}
_QUERY = {**_TEXT, "description": "A SELECT, ASK, CONSTRUCT or DESCRIBE.", "examples": [_SAMPLE]}
_GRAPHS = [
    {"name": name, "in": "query", "schema": _TEXT, "description": f"In place of {clause}. Only ol:inferred, in full."}
    for name, clause in (("default-graph-uri", "FROM"), ("named-graph-uri", "FROM NAMED"))
]
_BODIES = {
    protocol.DIRECT: {"schema": _QUERY},
    protocol.FORM: {"schema": {"type": "object", "required": ["query"], "properties": {"query": _QUERY}}},
}
_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in protocol.TABLE_TYPES | protocol.GRAPH_TYPES}}
}


@router.get(
    "/sparql",
    response_class=Response,
    responses=_ANSWERS,
    openapi_extra={"parameters": [{"name": "query", "in": "query", "schema": _QUERY}, *_GRAPHS]},
)
async def get_query(request: Request, site: TheSite) -> Response:
    """Run a query, by the SPARQL 1.1 Protocol. Accept picks the format. No query gives the service description."""
    operation = await protocol.read_operation(request)
    wanted = preferred(request.headers.get("accept", ""), [*protocol.GRAPH_TYPES, "text/html"])
    if operation.query is None and wanted == "text/html":
        response: Response = page("sparql.html", site=site, may_run=not is_foreign(request))
    else:
        response = await _answer(operation, request, site)
    response.headers["Vary"] = "Accept"
    return response


@router.get("/sparql/filter", include_in_schema=False)
def open_filter(where: str = ANY_IMAGE) -> RedirectResponse:
    """Leads to the query page, with a search's filter made into a whole query."""
    with plain_errors():
        return RedirectResponse(f"/sparql#query={quote(Filter(where, {}).executable({}), safe='')}", 303)


@router.post(
    "/sparql",
    response_class=Response,
    responses=_ANSWERS,
    openapi_extra={"parameters": _GRAPHS, "requestBody": {"required": True, "content": _BODIES}},
)
async def post_query(request: Request, site: TheSite) -> Response:
    """Run a query that is in the body. Updates and SERVICE are refused."""
    return await _answer(await protocol.read_operation(request), request, site)


@router.post("/api/sparql/table")
async def table(
    query: Annotated[str, Body(embed=True, examples=[_SAMPLE])], request: Request, site: TheSite
) -> ResultTable:
    """The first rows of a query's result, for display. It has prefixed names, image names and the query's notes."""

    def run(collection: ServedCollection) -> ResultTable:
        with collection.asker(site.timeout) as asker:
            return result_table(asker, query)

    return await site.querying.run(run, request)


@router.get("/api/sparql/examples")
async def example_queries(site: TheSite) -> list[Example]:
    """Example queries, in this collection's own properties, terms and names."""

    def make(collection: ServedCollection) -> list[Example]:
        with collection.asker(site.timeout) as asker:
            return examples(asker.view)

    return await site.reading.run(make)


async def _answer(operation: protocol.Operation, request: Request, site: Site) -> Response:
    text = operation.query
    if text is None:
        with plain_errors():
            text = protocol.service_description(terms.iri(f"{request.base_url}sparql"))

    def run(collection: ServedCollection) -> tuple[str, bytes]:
        with collection.asker(site.timeout) as asker:
            query = read_query(asker, text)
            media_type, format = protocol.negotiated(request.headers.get("accept", ""), is_graph=query.gives_graph)
            asker.use_graphs(operation.default_graphs, operation.named_graphs)
            return media_type, run_converted(asker, query, partial(encoded, format))[0]

    media_type, data = await site.querying.run(run, request)
    return StreamingResponse(_pieces(data), media_type=media_type, headers={"Content-Length": str(len(data))})


async def _pieces(data: bytes) -> AsyncIterator[bytes]:
    """Copying a large answer in one go would hold up the event loop."""
    for start in range(0, len(data), _PIECE_BYTES):
        yield data[start : start + _PIECE_BYTES]
