"""Filtered top 10 through the Python API, beside rdflib + faiss and pyoxigraph + faiss, in one run.

    python benchmarks/filtered_search.py [--images 100000] [--dimension 384] [--queries 25]

The data is simulated. Every query has a new vector and new constants, and each is timed from the
filter and its constants to ten named hits. The run fails if any hit differs between the systems.
"""

import argparse
import copy
import os
import platform
import statistics
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import faiss
import numpy as np
import pyoxigraph
import rdflib
from rdflib.plugins.sparql import prepareQuery

from ontolens import Collection, Iri
from ontology.namespaces import IMAGES, OL, OWN, PREFIXES, XSD

K = 10
SITES = 100
PARENTS = {"FineRipples": "Ripples", "MediumRipples": "Ripples", "Coral": "Biogenic", "Seagrass": "Biogenic"}


class Case(NamedTuple):
    label: str
    where: str
    window: float = 0
    """The width of the range of depths, which run from 0 to 100."""


_IN_RANGE = ":depth ?depth FILTER(?depth >= ?low && ?depth < ?high)"
CASES = [
    Case("50%: a term and its subclasses", "?image ol:bottomType ?type"),
    Case("10%: term and range", f"?image ol:bottomType ?type ; {_IN_RANGE}", 20),
    Case("1%: one site", "?image ol:site ?site"),
    Case("0.1%: site, term and range", f"?image ol:site ?site ; ol:bottomType ?type ; {_IN_RANGE}", 20),
]


class Survey:
    """Simulated clustered vectors, each with a site, a bottom type and a depth."""

    def __init__(self, images: int, dimension: int) -> None:
        self.random = random = np.random.default_rng(0)
        self.centres = random.standard_normal((200, dimension), dtype=np.float32)
        self.vectors = self.draw(images)
        self.names = [f"chip-{n}" for n in range(images)]
        self.sites = [f"S{n}" for n in random.integers(SITES, size=images)]
        self.types = random.choice(list(PARENTS), images).tolist()
        self.depths = random.uniform(0, 100, images).round(3).tolist()

    def draw(self, count: int) -> np.ndarray:
        scatter = self.random.standard_normal((count, self.centres.shape[1]), dtype=np.float32)
        return self.centres[self.random.integers(len(self.centres), size=count)] + scatter

    def constants(self, case: Case) -> dict[str, Any]:
        low = self.random.uniform(0, 100 - case.window)
        drawn = {
            "type": Iri(OL + self.random.choice(["Ripples", "Biogenic"])),
            "site": Iri(f"{OWN}S{self.random.integers(SITES)}"),
            "low": low,
            "high": low + case.window,
        }
        return {name: value for name, value in drawn.items() if f"?{name}" in case.where}

    def n_triples(self) -> Iterator[str]:
        """The peers get the inferred triples ready-made, which is quicker for them than a property path."""
        for name, site, kind, depth in zip(self.names, self.sites, self.types, self.depths, strict=True):
            yield f"<{IMAGES}{name}> <{OL}site> <{OWN}{site}> .\n"
            yield f"<{IMAGES}{name}> <{OL}bottomType> <{OL}{kind}> .\n"
            yield f"<{IMAGES}{name}> <{OL}bottomType> <{OL}{PARENTS[kind]}> .\n"
            yield f'<{IMAGES}{name}> <{OWN}depth> "{depth!r}"^^<{XSD}double> .\n'


class Ontolens:
    name = "ontolens"

    def __init__(self, survey: Survey, folder: str) -> None:
        self.collection = Collection(folder, create=True)
        annotations = {"site": survey.sites, "bottom type": survey.types, "depth": survey.depths}
        self.collection.add_vectors(survey.names, survey.vectors, annotations)

    def search(self, vector: np.ndarray, where: str, constants: dict[str, Any]) -> list[str]:
        return [hit.name for hit in self.collection.search(vector=vector, where=where, bind=constants, k=K)]


class Peer:
    """A triple store picks the rows, and faiss ranks them: gathered when few, and under a bitmap when many."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.rows = {IMAGES + name: row for row, name in enumerate(survey.names)}
        self.index = faiss.IndexFlatL2(survey.vectors.shape[1])
        self.index.add(survey.vectors)

    def ranked(self, vector: np.ndarray, images: Iterator[str]) -> list[str]:
        rows = np.array([self.rows[image] for image in images], np.int64)
        if len(rows) < 0.05 * len(self.rows):
            positions = faiss.knn(vector[None], self.survey.vectors[rows], K)[1][0]
            best = rows[positions[positions >= 0]]
        else:
            mask = np.zeros(len(self.rows), bool)
            mask[rows] = True
            bitmap = np.packbits(mask, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
            best = self.index.search(vector[None], K, params=faiss.SearchParameters(sel=selector))[1][0]
        return [self.survey.names[row] for row in best]


class Rdflib(Peer):
    name = "rdflib + faiss"

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.graph = rdflib.Graph().parse(data="".join(survey.n_triples()), format="nt")
        self.prepared = {case.where: prepareQuery(f"SELECT ?image {{ {case.where} }}", PREFIXES) for case in CASES}

    def search(self, vector: np.ndarray, where: str, constants: dict[str, Any]) -> list[str]:
        bound = {
            name: rdflib.URIRef(c.value) if isinstance(c, Iri) else rdflib.Literal(c) for name, c in constants.items()
        }
        return self.ranked(vector, (str(row[0]) for row in self.graph.query(self.prepared[where], initBindings=bound)))


class Oxigraph(Peer):
    name = "pyoxigraph + faiss"

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.store = pyoxigraph.Store()
        self.store.load("".join(survey.n_triples()), pyoxigraph.RdfFormat.N_TRIPLES)

    def search(self, vector: np.ndarray, where: str, constants: dict[str, Any]) -> list[str]:
        for name, value in constants.items():
            where = where.replace(f"?{name}", value.n3() if isinstance(value, Iri) else f"{value:.17e}")
        solutions = self.store.query(f"SELECT ?image {{ {where} }}", prefixes=PREFIXES)
        return self.ranked(vector, (solution[0].value for solution in solutions))


def median_milliseconds(systems: list[Any], survey: Survey, case: Case, count: int) -> list[float]:
    """Each system first warms up for a second, on other vectors and constants."""
    queries = [(vector, case.where, survey.constants(case)) for vector in survey.draw(count)]
    medians, answers = [], []
    for system in systems:
        spare, warm = copy.copy(survey), time.perf_counter() + 1
        spare.random = np.random.default_rng()
        while time.perf_counter() < warm:
            system.search(spare.draw(1)[0], case.where, spare.constants(case))
        seconds, hits = [], []
        for query in queries:
            start = time.perf_counter()
            hits.append(system.search(*query))
            seconds.append(time.perf_counter() - start)
        medians.append(1000 * statistics.median(seconds))
        answers.append(hits)
    if any(hits != answers[0] for hits in answers):
        raise SystemExit(f"The hits differ for: {case.label}")
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--dimension", type=int, default=384)
    parser.add_argument("--queries", type=int, default=25)
    options = parser.parse_args()
    faiss.omp_set_num_threads(1)
    survey = Survey(options.images, options.dimension)
    print(f"{options.images:,} simulated images, {options.dimension} dimensions, one thread, median ms per query")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()},", end=" ")
    print(f"faiss {faiss.__version__}, rdflib {rdflib.__version__}, pyoxigraph {pyoxigraph.__version__}\n")
    with tempfile.TemporaryDirectory() as folder:
        ours = Ontolens(survey, folder)
        peers = [Rdflib(survey), Oxigraph(survey)]
        print(f"| Share that passes | ontolens | {' | '.join(peer.name for peer in peers)} |\n|---|--:|--:|--:|")
        ratios = []
        for case in CASES:
            own, *theirs = median_milliseconds([ours, *peers], survey, case, options.queries)
            ratios.append([each / own for each in theirs])
            print(f"| {case.label} | {own:.2f} | {' | '.join(f'{each:,.1f} ({each / own:.1f}x)' for each in theirs)} |")
        means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
        print(f"| Geometric mean | | {' | '.join(f'{mean:.1f}x' for mean in means)} |\n\nAll hits were identical.")
        ours.collection.close()


if __name__ == "__main__":
    main()
