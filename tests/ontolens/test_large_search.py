"""The paths that only large collections take: bitmaps, sketches and the approximate index, on simulated vectors."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_nearest

from ontolens import Collection
from ontolens.cache import vectors as cached
from ontology.sparql.column import Column, packed, sort_keys, unpacked
from ontology.terms import Kind
from retrieval.approximate import ApproximateIndex
from retrieval.candidates import Candidates
from retrieval.sketch import Sketch


def tapering(random, count, dimension):
    """With a few main directions, as real descriptors have."""
    turn = np.linalg.qr(np.random.default_rng(dimension).standard_normal((dimension, dimension)))[0]
    return random.standard_normal((count, dimension)) / np.arange(1, dimension + 1) @ turn


@pytest.fixture
def kept(monkeypatch):
    """Every search uses the sketch. This lists the share of the candidates that each left to be measured."""
    shares, narrowed = [], Sketch.narrowed

    def noting(self, candidates, query, k):
        rows = narrowed(self, candidates, query, k)
        shares.append(len(rows) / candidates.count)
        return rows

    monkeypatch.setattr(cached, "LEAST_SKETCHED", 1)
    monkeypatch.setattr(Sketch, "narrowed", noting)
    return shares


SHAPES = {
    "plain": lambda vectors, random: vectors.astype(np.float32),
    "float64, far from the origin": lambda vectors, random: vectors + 1e6,
    "far-apart clusters": lambda vectors, random: np.float32(
        vectors + 1e4 * vectors[random.integers(3, size=len(vectors))]
    ),
    "near-duplicates": lambda vectors, random: np.float32(
        vectors[random.integers(40, size=len(vectors))] + 1e-6 * vectors
    ),
    "duplicates": lambda vectors, random: np.float32(vectors[random.integers(40, size=len(vectors))]),
    "huge": lambda vectors, random: vectors * 1e14,
    "tiny": lambda vectors, random: vectors * 1e-22,
}


@pytest.mark.parametrize(("shape", "dimension"), [*((each, 100) for each in SHAPES), ("plain", 32), ("plain", 400)])
def test_sketches_never_lose_a_neighbour(collection, kept, shape, dimension):
    random = np.random.default_rng(0)
    vectors = SHAPES[shape](tapering(random, 6006, dimension), random)
    names, draws = np.array([f"v{n}" for n in range(6000)]), random.random(6000)
    collection.add_vectors(names, vectors[:6000], {"draw": draws})
    for query, share, k in zip(vectors[6000:], (1, 1, 0.5, 0.3, 0.035, 0.001), (1, 40, 10, 10, 3, 10), strict=True):
        passing = dict(zip(names[draws < share], vectors[:6000][draws < share], strict=True))
        assert_nearest(collection.search(vector=query, has=f"draw<{share}", k=k), passing, query, k)
    assert len(kept) == 6
    assert shape != "plain" or kept[0] < 0.05


def test_a_sketch_follows_additions_removals_and_damage(collection, kept):
    random, held = np.random.default_rng(1), {}
    for turn, count in enumerate((2500, 1, 700, 30, 4000, 5)):
        added = {f"v{turn % 3}-{n}": each for n, each in enumerate(tapering(random, count, 100))}
        collection.add_vectors(list(added), np.float32(list(added.values())))
        held |= {name: np.float32(each) for name, each in added.items()}
        query = next(iter(added.values()))
        hits = collection.search(vector=query)
        assert_nearest(hits, held, query, 10)
        collection.remove(hits[1].name)
        del held[hits[1].name]
    stages = [file for file in Path("collection/cache").glob("*/sketch/*/*") if file.name != "axes"]
    assert len(stages) == 2
    for file in stages:
        file.write_bytes(random.random(file.stat().st_size // 4, np.float32).tobytes())
    with Collection("collection") as reopened:
        assert_nearest(reopened.search(vector=query), held, query, 10)


def test_vectors_with_no_main_directions_are_scanned(collection, kept):
    vectors = np.random.default_rng(0).standard_normal((2000, 80))
    collection.add_vectors(map(str, range(2000)), vectors)
    assert_nearest(
        collection.search(vector=vectors[0] + 1),
        dict(zip(map(str, range(2000)), vectors, strict=True)),
        vectors[0] + 1,
        10,
    )
    assert kept == []


def recall(collection, queries, **filters):
    exact, rough = (collection.search(vector=queries, approximate=each, **filters) for each in (False, True))
    found = [[{hit.name: hit.distance for hit in hits} for hits in each] for each in (exact, rough)]
    assert {len(each) for each in found[1]} == {10}
    return np.mean([len(one.items() & other.items()) / 10 for one, other in zip(*found, strict=True)])


def test_approximate_search_is_asked_for_and_nearly_exact(collection, monkeypatch):
    random, answers, proposed = np.random.default_rng(0), [], ApproximateIndex.proposed
    centres = 4 * tapering(random, 600, 64)
    vectors = np.float32(centres[random.integers(600, size=20_200)] + tapering(random, 20_200, 64) / 2)
    values = {"draw": random.random(20_000), "side": vectors[200:, 0] > 0}
    collection.add_vectors(map(str, range(20_000)), vectors[200:], values)
    collection.search(vector=vectors[0])
    assert not list(Path("collection/cache").glob("*/approximate"))
    collection.search(vector=vectors[0], approximate=True)

    monkeypatch.setattr(ApproximateIndex, "proposed", lambda *given: answers.append(proposed(*given)) or answers[-1])
    for has in (None, "draw<0.5", "side=true"):
        assert recall(collection, vectors[:200], has=has) >= 0.99
    assert len(answers) == 600
    assert np.mean([each is not None for each in answers[:400]]) > 0.5

    collection.add_vectors([f"new{n}" for n in range(20)], vectors[:20])
    collection.remove("new0")
    nearest = [hits[0].name for hits in collection.search(vector=vectors[:20], approximate=True)]
    assert nearest[0] != "new0"
    assert nearest[1:] == [f"new{n}" for n in range(1, 20)]


def test_approximate_search_of_noise_falls_back_on_exact(collection):
    vectors = np.random.default_rng(0).standard_normal((9050, 48), np.float32)
    collection.add_vectors(map(str, range(9000)), vectors[50:])
    assert recall(collection, vectors[:50]) == 1


@settings(max_examples=settings().max_examples // 2)
@given(seed=st.integers(0, 10**6), distinct=st.sampled_from([1, 3, 40, 10**6]), repeats=st.booleans())
def test_bitmaps_give_the_rows_of_any_spans(seed, distinct, repeats):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 3000))
    rows = (random.integers(size, size=2 * size) if repeats else random.permutation(size)).astype(np.int32)
    values = (1 + distinct * random.random(len(rows)) ** 3).astype(np.int32)
    arrays = (values, np.full(len(rows), Kind.INTEGER, np.int8), values.astype(float))
    order = sort_keys(*arrays).argsort()
    column = Column(rows[order], *(each[order] for each in arrays))
    for row_count in [size] * 6 + [size + 100]:
        spans = np.sort(random.integers(len(rows) + 1, size=4)).reshape(2, 2).tolist()
        expected = {row for start, end in spans for row in column.rows[start:end].tolist()}
        assert set(np.flatnonzero(unpacked(column.holders(spans, row_count), row_count))) == expected


def test_candidates_in_each_form():
    candidates = Candidates(packed([0, 7, 8, 64, 69], 70), 70).without([7, 64, 3])
    assert (candidates.count, candidates.rows.tolist(), len(candidates.mask)) == (3, [0, 8, 69], 70)
