import json
import shutil

import numpy as np
import pytest
from helpers import refused, write

from ontolens import Collection
from retrieval.learning import learn

NAMES = [f"i{n}" for n in range(150)]
KINDS = np.arange(150) % 3


def hidden_classes(seed=0):
    """Three classes in two faint dimensions, among ten loud ones, far from the origin."""
    random = np.random.default_rng(seed)
    signal = np.array([[0, 0], [1, 0], [0, 1]])[KINDS] + random.normal(0, 0.12, (150, 2))
    return 1e4 + np.hstack([signal, random.normal(0, 30, (150, 10))])


@pytest.fixture
def hidden(collection):
    collection.add_vectors(NAMES, hidden_classes(), {"kind": [f"k{n}" for n in KINDS], "half": np.arange(150) % 2})
    return collection


def pairs(hits):
    return [(hit.name, hit.distance) for hit in hits]


def test_learning_changes_search_and_can_be_undone(hidden, cli):
    before, plain = pairs(hidden.search("i0")), hidden.evaluate("kind").summary()
    report = json.loads(cli("learn", "collection", "--by", "kind", "--format", "json").out)
    assert report["map_before"] < 0.45 and report["map_after"] > 0.95
    assert report["map_after"] == hidden.evaluate("kind", learn=True).models["model3"]["map"]
    hits = hidden.search("i0")
    assert {hit.annotations["kind"] for hit in hits} == {"k0"} and hits.learned_by == hidden.info().learned_by == [
        "kind"
    ]
    assert "learned from kind" in cli("search", "collection", "i0").out
    assert pairs(hidden.search("i0", plain=True)) == before
    assert hidden.evaluate("kind").summary() == plain
    cli("learn", "collection", "--undo")
    assert pairs(hidden.search("i0")) == before and not hidden.unlearn()


def test_learned_search_is_exact_and_euclidean(hidden):
    hidden.learn("kind")
    shutil.rmtree("collection/cache")
    with Collection("collection") as reopened:
        distances = np.zeros((150, 150))
        for row, hits in enumerate(reopened.search(vector=hidden_classes(), k=150)):
            distances[row, [int(hit.name[1:]) for hit in hits]] = [hit.distance for hit in hits]
        for row in range(0, 150, 10):
            odd = [n for n in np.argsort(distances[row]) if n % 2 and n != row][:7]
            assert pairs(reopened.search(NAMES[row], k=7, has="half=1")) == [(NAMES[n], distances[row, n]) for n in odd]
    centring = np.eye(150) - 1 / 150
    assert (np.diag(distances) == 0).all() and np.linalg.eigvalsh(-centring @ distances**2 @ centring).min() > -1e-9
    assert np.sqrt(np.mean(distances**2)) == pytest.approx(1)


def test_noise_teaches_nothing(collection):
    vectors = np.random.default_rng(0).normal(size=(900, 500))
    collection.add_vectors(map(str, range(900)), vectors, {"kind": np.arange(900) % 3})
    assert "not clearly better" in str(collection.learn("kind"))
    model = collection.evaluate("kind", learn=True).models["model3"]
    assert model["r_precision"] == pytest.approx(1 / 3, abs=0.04)
    assert model["map"] == pytest.approx(model.random_order["map"], abs=0.04)


def test_adding_images_changes_no_learned_distance(hidden):
    hidden.learn("kind")
    before = pairs(hidden.search("i0", has="half=0"))
    hidden.add_vectors(["new"], hidden_classes(1)[:1], {"kind": ["k0"]})
    hidden.edit("i2", {"note": "unrelated"})
    assert pairs(hidden.search("i0", has="half=0")) == before
    assert {hit.annotations["kind"] for hit in hidden.search("new")} == {"k0"}


@pytest.mark.parametrize(
    "change",
    [
        lambda each: each.edit(NAMES[:30], {"kind": "k1"}),
        lambda each: each.remove(NAMES[100:]),
        lambda each: each.add_vectors(NAMES[:9], hidden_classes(1)[:9]),
    ],
)
def test_the_distance_is_fitted_again_when_its_examples_change(hidden, change):
    hidden.learn("kind")
    before = pairs(hidden.search("i50"))
    change(hidden)
    after = pairs(hidden.search("i50"))
    hidden.learn("kind")
    assert before != after == pairs(hidden.search("i50"))


def test_the_distance_goes_with_its_annotations(hidden):
    before = pairs(hidden.search("i0"))
    hidden.learn("kind")
    hidden.withdraw("api")
    assert pairs(hidden.search("i0")) == before and "learned distance is withdrawn" in hidden.outdated()[0]
    assert hidden.unlearn() and not hidden.outdated()


def test_a_change_of_descriptor_loses_nothing(ripples):
    ripples.measure()
    ripples.rate(write("votes.csv", "winner,loser\nc1,c0\nc2,c1\n"))
    ripples.edit(ripples.names()[:3], {"bottomType": None})
    ripples.suggest("bottomType", accept=0)
    ripples.learn("bottomType")
    annotations, hits = list(map(ripples.annotations, ripples.names())), pairs(ripples.search("c20"))
    ripples.add(descriptor="pixels")
    assert ripples.search("c20").learned_by == ["bottomType"] and pairs(ripples.search("c20")) != hits
    ripples.add(descriptor="texture")
    assert list(map(ripples.annotations, ripples.names())) == annotations and pairs(ripples.search("c20")) == hits


def test_too_little_to_learn_from(points):
    with refused(points, "Did you mean view"):
        points.learn("veiw")
    with refused(points, "only one member"):
        points.learn("depth")
    points.remove("p3", "p5")
    with refused(points, "too few images"):
        points.learn("view")


@pytest.mark.parametrize(
    "vectors", [np.zeros((6, 3)), np.eye(2)[[0, 0, 0, 1, 1, 1]], np.arange(6.0)[:, None], np.eye(6, 900) * 1e-9]
)
def test_degenerate_vectors_give_a_finite_projection(vectors):
    placed = learn(vectors, np.array([0, 0, 0, 1, 1, 2]))(vectors)
    assert np.isfinite(placed).all() and placed.shape[1] and placed.any() == vectors.any()


def test_looks_still_order_the_images_of_one_class():
    random = np.random.default_rng(0)
    vectors = np.column_stack([KINDS * 10.0, random.uniform(0, 5, 150)])
    placed = learn(vectors, KINDS)(vectors)[::3]
    assert np.corrcoef(np.linalg.norm(placed - placed[0], axis=1), abs(vectors[::3, 1] - vectors[0, 1]))[0, 1] > 0.99
