"""The slow, plain way to answer a search: a fresh pyoxigraph store for the filter, and float64 numpy."""

import numpy as np
import pyoxigraph
from strategies import PARAMETERS

from ontology import vocabulary
from ontology.namespaces import IMAGES, PREFIXES

_HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())
_INFER = """INSERT { ?image ?property ?above } WHERE {
    ?image a ol:Image ; ?property ?value . ?value rdfs:subClassOf+ ?above }"""
_WRITTEN = {"low": "1", "half": "1.5", "word": '"deep"'}


def plain_store(names, turtle):
    store = pyoxigraph.Store()
    store.load(path=vocabulary.PATH)
    images = "".join(f"<{IMAGES}{name}> a ol:Image .\n" for name in names)
    store.load(_HEADER + images + turtle, pyoxigraph.RdfFormat.TURTLE)
    store.update(_INFER, prefixes=PREFIXES)
    return store


def bind_for(where):
    return {name: value for name, value in PARAMETERS.items() if f"?{name}" in where}


def passing(store, where):
    for name, written in _WRITTEN.items():
        where = where.replace(f"?{name}", written)
    query = where if where.startswith("SELECT") else f"SELECT ?image WHERE {{ {where} }}"
    found = (solution["image"] for solution in store.query(query, prefixes=PREFIXES))
    return {node.value.removeprefix(IMAGES) for node in found if node and node.value.startswith(IMAGES)}


def assert_nearest(hits, vectors, query, k):
    """`vectors` has the candidates by name. Which of several tied images is taken is left open."""
    distances = {
        name: float(np.linalg.norm(np.float64(vector) - np.float64(query))) for name, vector in vectors.items()
    }
    assert hits.candidates == len(vectors)
    assert len({hit.name for hit in hits}) == len(hits)
    np.testing.assert_allclose([hit.distance for hit in hits], sorted(distances.values())[:k], rtol=1e-12)
    np.testing.assert_allclose([hit.distance for hit in hits], [distances[hit.name] for hit in hits], rtol=1e-12)
