import numpy as np
import pytest

from retrieval.index import distances_to, shortlist


def test_the_shortlist_is_short_and_holds_the_nearest():
    vectors = np.random.default_rng(0).standard_normal((50_000, 32), dtype=np.float32)
    candidates, query = np.arange(1, 50_000, 3), vectors[0].astype(np.float64)
    nearest = candidates[np.linalg.norm(vectors[candidates] - query, axis=1).argsort()[:10]]
    found = shortlist(vectors, candidates, query, 10)
    assert set(nearest) <= set(found) <= set(candidates)
    assert len(found) < 15


def test_every_tie_is_shortlisted():
    vectors = np.float32([[0], [1], [1], [-1], [2]])
    assert shortlist(vectors, np.arange(5), np.zeros(1), 2).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("candidates", "query"), [([0, 1, 9], [0.0]), ([-1, 0, 1], [0.0]), ([0, 1, 2], [0.0, 0.0])])
def test_faiss_is_never_pointed_outside_its_arrays(candidates, query):
    with pytest.raises(ValueError, match="do not fit"):
        shortlist(np.zeros((3, 1), np.float32), np.array(candidates), np.array(query), 1)


def test_true_distances_to_the_nearest_query():
    vectors, queries = np.array([[3.0, 4], [10, 1], [10, -1]]), np.array([[0.0, 0], [10, 0]])
    assert distances_to(vectors, queries).tolist() == [5, 1, 1]
