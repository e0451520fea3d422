"""Changing one annotation and searching again, beside a full rebuild, with a defined class in force.

The images are simulated. The rebuild starts from the stored annotations: it infers everything again, and builds the
caches that the search needs. The run fails if a search does not see the change.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ontolens import Collection
from ontolens.storage.records import Source, SourceKind
from ontology.namespaces import IMAGE

ONTOLOGY = """:DeepRipples a owl:Class ; owl:equivalentClass [ owl:intersectionOf (
    [ owl:onProperty ol:bottomType ; owl:hasValue ol:Ripples ]
    [ owl:onProperty :depth ; owl:someValuesFrom
        [ owl:onDatatype xsd:decimal ; owl:withRestrictions ( [ xsd:minExclusive 50 ] ) ] ] ) ] ."""
FILTERS = {
    "the planner": "?image a :DeepRipples",
    "Oxigraph": "?image a :DeepRipples ; ol:site ?site . ?site rdfs:label ?label FILTER(STRENDS(?label, '7'))",
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fill(collection: Collection, size: int) -> np.ndarray:
    random = np.random.default_rng(0)
    annotations = {
        "bottom type": random.choice(["Fine ripples", "Medium ripples", "Coral", "Silt"], size),
        "site": [f"Site {n % 100}" for n in range(size)],
        "depth": random.uniform(0, 100, size).round(2),
    }
    vectors = random.standard_normal((size, 128), np.float32)
    collection.add_vectors(map(str, range(size)), vectors, annotations)
    return vectors


def rebuild(collection: Collection, vector: np.ndarray, where: str) -> float:
    """Taking the old results away is not timed."""
    with collection._workspace.write("benchmark") as writer:
        writer.withdraw(Source(SourceKind.INFERENCE))
        shutil.rmtree(collection.path / "cache", ignore_errors=True)
        writer.set_setting("reasoning", None)  # With no record of the rules, the write ends by inferring all again.
        writer.touched.add(writer.intern(IMAGE))
        start = time.perf_counter()
    collection.search(vector=vector, where=where)
    return time.perf_counter() - start


def change(collection: Collection, vectors: np.ndarray, image: int, where: str) -> float:
    collection.edit(str(image), {"bottom type": "Coral", "depth": 80})
    assert collection.search(vector=vectors[image], where=where)[0].name != str(image)
    start = time.perf_counter()
    collection.edit(str(image), {"bottom type": "Large ripples"})
    assert collection.search(vector=vectors[image], where=where)[0].name == str(image)
    return time.perf_counter() - start


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--ontology", type=Path, help="Also import this file.")
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder, Collection(Path(folder, "collection"), create=True) as opened:
        start = time.perf_counter()
        points = fill(opened, options.images)
        print(f"Adding {options.images:,} images: {time.perf_counter() - start:.1f} s")
        Path(folder, "ours.ttl").write_text(ONTOLOGY)
        for file in filter(None, [Path(folder, "ours.ttl"), options.ontology]):
            print(f"Importing {file.name}: {seconds(lambda file=file: opened.annotate(file)):.1f} s")
        for offset, (name, pattern) in enumerate(FILTERS.items()):
            whole = rebuild(opened, points[0], pattern)
            one = statistics.median(change(opened, points, 100 * n + 7 + 10 * offset, pattern) for n in range(9))
            print(f"Filter by {name}: rebuild {whole:.1f} s; one change {one * 1000:.0f} ms (1/{whole / one:.0f})")


if __name__ == "__main__":
    main()
