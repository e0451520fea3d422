"""The answer to a SPARQL query."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from xml.parsers import expat

import pyoxigraph
from pyoxigraph import QueryResultsFormat, RdfFormat

from ontology.errors import OntologyError
from ontology.terms import Term, Value, to_python

_TABLE_FORMATS = {"json": QueryResultsFormat.JSON, "xml": QueryResultsFormat.XML, "tsv": QueryResultsFormat.TSV}
_GRAPH_FORMATS = {
    "turtle": RdfFormat.TURTLE,
    "ntriples": RdfFormat.N_TRIPLES,
    "xml": RdfFormat.RDF_XML,
    "json": RdfFormat.JSON_LD,
}


class Results:
    """Rows of Python values, as dictionaries by variable.

    CONSTRUCT and DESCRIBE give rows of subject, predicate and object. ASK gives one row with the key
    "boolean". The object is true if ASK said so, or else if there is any row.
    """

    def __init__(self, is_graph: bool, data: bytes, prefixes: Mapping[str, str]) -> None:
        """`data` is N-Triples for a graph, and otherwise SPARQL JSON."""
        self.is_graph = is_graph
        self.prefixes = dict(prefixes)
        self.notes: list[str] = []
        self._data = data

    @cached_property
    def _table(self) -> tuple[list[str], list[list[Term | None]], bool]:
        if self.is_graph:
            quads = pyoxigraph.parse(self._data, RdfFormat.N_TRIPLES)
            triples: list[list[Term | None]] = [[str(node) for node in quad.triple] for quad in quads]
            return ["subject", "predicate", "object"], triples, bool(triples)
        result = pyoxigraph.parse_query_results(self._data, QueryResultsFormat.JSON)
        if isinstance(result, pyoxigraph.QueryBoolean):
            return ["boolean"], [[str(pyoxigraph.Literal(bool(result)))]], bool(result)
        rows = [[None if node is None else str(node) for node in solution] for solution in result]
        return [variable.value for variable in result.variables], rows, bool(rows)

    @property
    def variables(self) -> list[str]:
        return self._table[0]

    @property
    def terms(self) -> list[list[Term | None]]:
        """The rows in N-Triples form, with None for an unbound variable."""
        return self._table[1]

    def __iter__(self) -> Iterator[dict[str, Value | None]]:
        for row in self.terms:
            yield {name: to_python(term) if term else None for name, term in zip(self.variables, row, strict=True)}

    def __len__(self) -> int:
        return len(self.terms)

    def __bool__(self) -> bool:
        return self._table[2]

    def serialize(self, format: str) -> str:
        """In a W3C format: json, xml or tsv; for a graph turtle, ntriples, xml or json (JSON-LD)."""
        formats = _GRAPH_FORMATS if self.is_graph else _TABLE_FORMATS
        if format not in formats:
            raise OntologyError(f"This result cannot be written as {format}. Choose from {', '.join(formats)}.")
        if format == ("ntriples" if self.is_graph else "json"):
            return self._data.decode()
        if self.is_graph:
            quads = pyoxigraph.parse(self._data, RdfFormat.N_TRIPLES)
            written = pyoxigraph.serialize(quads, format=_GRAPH_FORMATS[format], prefixes=self.prefixes)
        else:
            result = pyoxigraph.parse_query_results(self._data, QueryResultsFormat.JSON)
            written = result.serialize(format=_TABLE_FORMATS[format])
        if format == "xml":
            _check_xml(written or b"")
        return (written or b"").decode()


def _check_xml(document: bytes) -> None:
    """Oxigraph writes even what XML cannot hold."""
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(document, True)
    except expat.ExpatError as error:
        raise OntologyError(
            "This result cannot be written as XML: it has a control character, or a property whose IRI does not end"
            " in a name. Choose another format."
        ) from error
