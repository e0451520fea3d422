"""Reading the W3C SPARQL 1.1 query tests, and judging an answer to one."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyoxigraph as ox

from ontology.namespaces import XSD

_PREFIXES = {
    "mf": "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#",
    "qt": "http://www.w3.org/2001/sw/DataAccess/tests/test-query#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rs": "http://www.w3.org/2001/sw/DataAccess/tests/result-set#",
}
_ENTRIES = """SELECT ?test ?kind ?query ?data ?result (GROUP_CONCAT(STR(?graph)) AS ?graphs) {
    [] mf:entries/rdf:rest*/rdf:first ?test . ?test a ?kind ; mf:action ?action
    OPTIONAL { ?action qt:query ?file } OPTIONAL { ?action qt:data ?data } OPTIONAL { ?action qt:graphData ?graph }
    OPTIONAL { ?test mf:result ?result } BIND(COALESCE(?file, ?action) AS ?query)
} GROUP BY ?test ?kind ?query ?data ?result ORDER BY ?test"""
_ROW = ox.NamedNode("urn:row")
_NUMBERS = {XSD + name for name in ("integer", "decimal", "float", "double")}


class Case(NamedTuple):
    name: str
    kind: str
    query: Path
    data: Path | None
    graphs: tuple[Path, ...]
    result: Path | None

    @property
    def text(self):
        return self.query.read_text("utf-8")

    def fill(self, store):
        for file, graph in [(self.data, None), *((each, ox.NamedNode(each.as_uri())) for each in self.graphs)]:
            if file:
                store.load(path=file, base_iri=file.as_uri(), to_graph=graph)
        return store


def _path(iri):
    return iri and Path(url2pathname(urlsplit(getattr(iri, "value", iri)).path))


def _loaded(file):
    store = ox.Store()
    store.load(path=file, base_iri=file.as_uri())
    return store


def cases(folder):
    included = "SELECT ?file { [] mf:include/rdf:rest*/rdf:first ?file } ORDER BY ?file"
    for (file,) in _loaded(folder.resolve() / "manifest-sparql11-query.ttl").query(included, prefixes=_PREFIXES):
        for test, kind, query, data, result, graphs in _loaded(_path(file)).query(_ENTRIES, prefixes=_PREFIXES):
            name = f"{_path(file).parent.name}/{test.value.rpartition('#')[2]}"
            named = tuple(sorted(map(_path, graphs.value.split()))) if graphs else ()
            yield Case(name, kind.value.rpartition("#")[2], _path(query), _path(data), named, _path(result))


def _plain(node):
    """Numbers and booleans count by type and value, as a store may write 1.0 as 1."""
    if isinstance(node, ox.Literal) and node.datatype.value == f"{XSD}boolean" and node.value in ("0", "1"):
        return ox.Literal(node.value == "1")
    if isinstance(node, ox.Literal) and node.datatype.value in _NUMBERS:
        try:
            number = float(node.value)
        except ValueError:
            return node
        return ox.Literal("NaN" if math.isnan(number) else f"{number:.12g}", datatype=node.datatype)
    return node


def _canonical(triples):
    dataset = ox.Dataset(ox.Quad(subject, predicate, _plain(value)) for subject, predicate, value in triples)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return Counter(map(str, dataset))


def _as_triples(answer, ordered):
    if isinstance(answer, ox.QueryBoolean):
        return [(_ROW, _ROW, ox.Literal(bool(answer)))]
    if not isinstance(answer, ox.QuerySolutions):
        return list({getattr(each, "triple", each) for each in answer})
    names, triples = [variable.value for variable in answer.variables], []
    for position, solution in enumerate(answer):
        row = ox.BlankNode()
        triples.append((row, _ROW, ox.Literal(position if ordered else 0)))
        triples += [(row, ox.NamedNode(f"urn:v:{name}"), solution[name]) for name in names if solution[name]]
    return triples


def is_expected(case, answer):
    """But for blank node labels, and for order unless that counts."""
    ordered = bool(re.search(r"ORDER\s+BY[^}]*$", case.text, re.IGNORECASE))
    if case.result.suffix in (".srx", ".srj"):
        expected = ox.parse_query_results(path=case.result)
    elif (store := _loaded(case.result)).query("ASK { [] a rs:ResultSet }", prefixes=_PREFIXES):
        expected, ordered = _result_set(store), False
    else:
        expected = store
    found, wanted = _as_triples(answer, ordered), _as_triples(expected, ordered)
    return len(found) == len(wanted) and _canonical(found) == _canonical(wanted)


def _result_set(store):
    names = [name.value for (name,) in store.query("SELECT ?v { [] rs:resultVariable ?v }", prefixes=_PREFIXES)]
    cells = "".join(f'OPTIONAL {{ ?_row rs:binding [ rs:variable "{each}" ; rs:value ?{each} ] }}' for each in names)
    query = f"SELECT {' '.join(f'?{each}' for each in names)} {{ [] rs:solution ?_row {cells} }}"
    return store.query(query, prefixes=_PREFIXES)
