"""Exact nearest neighbours among some rows of a matrix.

faiss measures the rows in float32. Rounding can misorder close calls, so it yields a shortlist:
every row that an error bound cannot rule out. Ranking the shortlist in float64, on the vectors as
they were given, is then exact.
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

LARGEST_COMPONENT = 1e15  # Squared distances must stay finite in float32.
EPSILON = float(np.finfo(np.float32).eps)
_UNDERFLOW = 1e-17


class OneThread:
    """Within this, faiss wakes no other thread. For one query they do nothing, and on a busy machine they stall it."""

    def __enter__(self) -> None:
        import faiss

        self._restore, self._threads = faiss.omp_set_num_threads, faiss.omp_get_max_threads()
        self._restore(1)

    def __exit__(self, *_: object) -> None:
        self._restore(self._threads)


def squared_distances(vectors: Singles, rows: Rows, query: NDArray[np.floating]) -> Singles:
    """To those rows, where they lie in the matrix."""
    import faiss

    # faiss checks nothing. Seen as unsigned, a negative row is too large as well.
    if query.shape != vectors.shape[1:] or np.maximum.reduce(rows.view(np.uint64), initial=0) >= len(vectors):
        raise ValueError("the query or the candidates do not fit the vectors")
    squared, rounded = np.empty(len(rows), np.float32), query.astype(np.float32)
    with OneThread():
        faiss.fvec_L2sqr_by_idx(*map(faiss.swig_ptr, (squared, rounded, vectors, rows)), len(query), 1, len(rows))
    return squared


def reach(squared: Singles, query: Floats, k: int) -> float:
    """A distance within which the k nearest and their ties lie, whether it is measured in float32 or exactly."""
    kth = float(np.partition(squared, k - 1)[k - 1]) ** 0.5
    # Summing errs in proportion to the distance, and rounding the inputs in proportion to their length.
    return float(kth + 2 * EPSILON * ((len(query) + 8) * kth + 4 * float(query @ query) ** 0.5) + _UNDERFLOW)


def shortlist(vectors: Singles, rows: Rows, query: Floats, k: int) -> Rows:
    """A few of the rows that are sure to include the k nearest and their ties."""
    if len(rows) <= k:
        return rows
    squared = squared_distances(vectors, rows, query)
    return rows.compress(squared <= reach(squared, query, k) ** 2)


def distances_to(vectors: Floats, queries: Floats) -> Floats:
    """The Euclidean distance of each vector to the nearest of the queries."""
    differences = (vectors - query for query in queries)
    return np.asarray(np.sqrt(reduce(np.minimum, (np.vecdot(each, each) for each in differences))))
