"""Exact nearest neighbours among the rows that a filter kept.

faiss measures every candidate in float32. Rounding can misorder close calls, so it yields a
shortlist: every row that an error bound cannot rule out. Ranking the shortlist in float64, on the
vectors as they were given, is then exact.
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]
Floats = NDArray[np.float64]

LARGEST_COMPONENT = 1e15  # Squared distances must stay finite in float32.
_EPSILON = float(np.finfo(np.float32).eps)
_UNDERFLOW = 1e-17


def shortlist(vectors: NDArray[np.float32], candidates: Rows, query: Floats, k: int) -> Rows:
    """A few of `candidates` (row numbers in `vectors`) that are sure to include the k nearest and their ties."""
    if len(candidates) <= k:
        return candidates
    import faiss

    dimension = vectors.shape[1]
    if query.shape != (dimension,) or not 0 <= candidates.min() <= candidates.max() < len(vectors):
        raise ValueError("the query or the candidates do not fit the vectors")  # faiss checks nothing.
    rounded = query.astype(np.float32)
    squared = np.empty(len(candidates), np.float32)
    pointers = map(faiss.swig_ptr, (squared, rounded, vectors, candidates))
    faiss.fvec_L2sqr_by_idx(*pointers, dimension, 1, len(candidates))
    kth = float(np.partition(squared, k - 1)[k - 1]) ** 0.5
    # Summing errs in proportion to the distance, and rounding the inputs in proportion to their length.
    slack = _EPSILON * ((dimension + 8) * kth + 4 * float(np.linalg.norm(query))) + _UNDERFLOW
    is_too_far = squared > np.float32((kth + slack) ** 2)  # NaN, from damaged vectors, rules nothing out.
    return candidates.compress(~is_too_far)


def distances_to(vectors: Floats, queries: Floats) -> Floats:
    """The Euclidean distance of each vector to the nearest of the queries."""
    differences = (vectors - query for query in queries)
    return np.asarray(np.sqrt(reduce(np.minimum, (np.vecdot(each, each) for each in differences))))


def rank(vectors: Floats, queries: Floats, tie_breaks: Rows, k: int) -> tuple[Rows, Floats]:
    """Positions and Euclidean distances of the k vectors nearest to any of the queries, nearest first."""
    distances = distances_to(vectors, queries)
    order = np.lexsort((tie_breaks, distances))[:k]
    return order, distances[order]
