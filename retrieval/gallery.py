"""Distances from many queries to every image, and whole rankings by them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from retrieval.index import Floats, Rows

_CELLS_AT_ONCE = 2**18
_FEWEST_AT_ONCE = 64
_SMALL = 4000


class Gallery:
    def __init__(self, vectors: Floats) -> None:
        # Far from the origin, the expanded square would lose its digits.
        self._centre = vectors.mean(axis=0, dtype=np.float64)
        self._vectors = vectors - self._centre
        self._norms = np.vecdot(self._vectors, self._vectors)

    def squared_distances(self, queries: Floats) -> Floats:
        """Queries x images."""
        centred = queries - self._centre
        return self._squared(centred @ self._vectors.T, np.vecdot(centred, centred))

    def squared_distances_within(self, rows: Rows) -> Floats:
        """The same from some of the images themselves. For few images, symmetry halves the work."""
        products = self._products[rows] if len(self._norms) <= _SMALL else self._vectors[rows] @ self._vectors.T
        return self._squared(products, self._norms[rows])

    @cached_property
    def _products(self) -> Floats:
        return np.asarray(self._vectors @ self._vectors.T)

    def _squared(self, products: Floats, norms: Floats) -> Floats:
        products *= -2
        products += self._norms
        products += norms[:, None]
        return np.abs(products, out=products)


def blocks(queries: Rows, gallery_size: int) -> Iterator[Rows]:
    """The queries in parts whose distances fit in the processor's cache, or at least in memory."""
    size = max(_FEWEST_AT_ONCE, _CELLS_AT_ONCE // max(1, gallery_size))
    return (queries[start : start + size] for start in range(0, len(queries), size))


def ranked(squared: Floats, candidates: NDArray[np.bool_]) -> Rows:
    """For each query, the columns of its candidates, nearest first, and then the others. Ties keep their order.

    The column number rides in the last bits of the distance, because sorting is much faster than argsort.
    """
    low_bits = 2 ** squared.shape[1].bit_length() - 1
    keys: Rows = squared.view(np.int64) & ~low_bits
    keys |= np.arange(squared.shape[1])
    unsigned = keys.view(np.uint64)
    unsigned |= np.left_shift(~candidates, 63, dtype=np.uint64, casting="unsafe")
    unsigned.sort(axis=1)
    keys &= low_bits
    return keys
