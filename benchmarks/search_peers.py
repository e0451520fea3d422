"""The other systems. Each holds all in memory, gets the inferred terms ready-made, and returns only names."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import faiss
import lancedb
import numpy as np
import pyarrow
import pyoxigraph
import qdrant_edge as qdrant
import rdflib
from lancedb.index import Bitmap, BTree, LabelList
from rdflib.plugins.sparql import prepareQuery
from search_workload import NAMESPACES, K, Question, Workload, with_constants

from ontology.namespaces import IMAGES, OL, OWN, PREFIXES, XSD


class Qdrant:
    """One segment with a payload index on each field, an HNSW graph, and int8 copies of the vectors."""

    name = "Qdrant Edge"

    def __init__(self, workload: Workload, folder: Path) -> None:
        self.names, in_memory = workload.names, qdrant.Memory.Cached
        config = qdrant.EdgeConfig(
            vectors=qdrant.EdgeVectorParams(workload.vectors.shape[1], qdrant.Distance.Euclid, memory=in_memory),
            quantization_config=qdrant.ScalarQuantizationConfig(qdrant.ScalarType.Int8, always_ram=True),
            optimizers=qdrant.EdgeOptimizersConfig(default_segment_number=1, max_segment_size=2**24),
            max_search_threads=1,
            payload_memory=in_memory,
        )
        folder.mkdir()
        self.shard = qdrant.EdgeShard.create(str(folder), config)
        kinds = qdrant.PayloadSchemaType
        for field, kind in (("site", kinds.Keyword), ("type", kinds.Keyword), ("depth", kinds.Float)):
            self.shard.update(qdrant.UpdateOperation.create_field_index(field, kind))
        columns = (workload.sites, workload.types, workload.parents, workload.depths)
        payloads = [
            {"site": site, "type": [kind, parent], "depth": depth}
            for site, kind, parent, depth in zip(*(each.tolist() for each in columns), strict=True)
        ]
        for rows in np.array_split(np.arange(len(payloads)), 100):
            points = [qdrant.Point(row, workload.vectors[row].tolist(), payloads[row]) for row in rows.tolist()]
            self.shard.update(qdrant.UpdateOperation.upsert_points(points))
        start = time.perf_counter()
        self.shard.optimize()
        self.index_seconds = time.perf_counter() - start

    def search(self, question: Question, exact: bool = True, ef: int | None = None, int8: bool = False) -> list[str]:
        given = question.constants
        must = [qdrant.FieldCondition(key, qdrant.MatchValue(given[key])) for key in NAMESPACES if key in given]
        if "low" in given:
            must.append(qdrant.FieldCondition("depth", range=qdrant.RangeFloat(gte=given["low"], lt=given["high"])))
        copies = qdrant.QuantizationSearchParams(ignore=not int8, rescore=True, oversampling=2)
        request = qdrant.SearchRequest(
            qdrant.Query.Nearest(question.vector.tolist()),
            K,
            filter=qdrant.Filter(must) if must else None,
            params=qdrant.SearchParams(hnsw_ef=ef, exact=exact, quantization=copies),
        )
        return [self.names[point.id] for point in self.shard.search(request)]


class Lance:
    """A scalar index on each field, and no vector index."""

    name = "LanceDB"

    def __init__(self, workload: Workload, folder: Path) -> None:
        vectors = workload.vectors
        columns = {
            "name": workload.names,
            "vector": pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
            "site": workload.sites,
            "type": np.stack([workload.types, workload.parents], axis=1).tolist(),
            "depth": workload.depths,
        }
        self.table = lancedb.connect(folder).create_table("chips", pyarrow.table(columns))
        for field, index in (("site", Bitmap()), ("type", LabelList()), ("depth", BTree())):
            self.table.create_index(field, config=index)

    def search(self, question: Question) -> list[str]:
        forms = {
            "site": "site = '{}'",
            "type": "array_has_any(type, ['{}'])",
            "low": "depth >= {}",
            "high": "depth < {}",
        }
        query = self.table.search(question.vector).select(["name", "_distance"]).limit(K)
        if where := " AND ".join(forms[name].format(value) for name, value in question.constants.items()):
            query = query.where(where, prefilter=True)
        return query.to_arrow()["name"].to_pylist()


class _WithFaiss:
    """A triple store picks the rows, and faiss ranks them: gathered when few, and under a bitmap when many."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.rows = {IMAGES + name: row for row, name in enumerate(workload.names)}
        self.index = faiss.IndexFlatL2(workload.vectors.shape[1])
        self.index.add(workload.vectors)

    def n_triples(self) -> str:
        each = self.workload
        columns = zip(each.names, each.sites, each.types, each.parents, each.depths.tolist(), strict=True)
        return "".join(
            f"<{IMAGES}{name}> {statement} .\n"
            for name, site, kind, parent, depth in columns
            for statement in (
                f"<{OL}site> <{OWN}{site}>",
                f"<{OL}bottomType> <{OL}{kind}>",
                f"<{OL}bottomType> <{OL}{parent}>",
                f'<{OWN}depth> "{depth!r}"^^<{XSD}double>',
            )
        )

    def images(self, question: Question) -> Iterator[str]:
        raise NotImplementedError

    def search(self, question: Question) -> list[str]:
        vector = question.vector[None]
        if question.case.where is None:
            return [self.workload.names[row] for row in self.index.search(vector, K)[1][0]]
        rows = np.array([self.rows[image] for image in self.images(question)], np.int64)
        if len(rows) < 0.05 * len(self.rows):
            positions = faiss.knn(vector, self.workload.vectors[rows], K)[1][0]
            best = rows[positions[positions >= 0]]
        else:
            mask = np.zeros(len(self.rows), bool)
            mask[rows] = True
            bitmap = np.packbits(mask, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
            best = self.index.search(vector, K, params=faiss.SearchParameters(sel=selector))[1][0]
        return [self.workload.names[row] for row in best]


class Oxigraph(_WithFaiss):
    name = "pyoxigraph + faiss"

    def __init__(self, workload: Workload, _folder: Path) -> None:
        super().__init__(workload)
        self.store = pyoxigraph.Store()
        self.store.load(self.n_triples(), pyoxigraph.RdfFormat.N_TRIPLES)

    def images(self, question: Question) -> Iterator[str]:
        solutions = self.store.query(f"SELECT ?image {{ {with_constants(question)} }}", prefixes=PREFIXES)
        return (solution[0].value for solution in solutions)


class Rdflib(_WithFaiss):
    name = "rdflib + faiss"

    def __init__(self, workload: Workload, _folder: Path) -> None:
        super().__init__(workload)
        self.graph = rdflib.Graph().parse(data=self.n_triples(), format="nt")
        self.prepared = cache(lambda where: prepareQuery(f"SELECT ?image {{ {where} }}", PREFIXES))

    def images(self, question: Question) -> Iterator[str]:
        bound = {
            name: rdflib.URIRef(NAMESPACES[name] + value) if name in NAMESPACES else rdflib.Literal(value)
            for name, value in question.constants.items()
        }
        return (str(row[0]) for row in self.graph.query(self.prepared(question.case.where), initBindings=bound))
