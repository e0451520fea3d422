"""The rows that a filter kept, in each form that a search may want."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


class Candidates:
    """`bits` has a bit for each of `size` rows, least significant first, as faiss takes them."""

    def __init__(self, bits: NDArray[np.uint64], size: int) -> None:
        self.bits = bits
        self.size = size
        self.count = int(np.add.reduce(np.bitwise_count(bits), dtype=np.uint32))

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        return np.unpackbits(self.bits.view(np.uint8), count=self.size, bitorder="little").view(np.bool_)

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        return self.mask.nonzero()[0]

    def without(self, rows: Iterable[int]) -> "Candidates":
        octets = self.bits.view(np.uint8).copy()
        for row in rows:
            octets[row >> 3] &= 0xFF ^ 1 << (row & 7)
        return Candidates(octets.view(np.uint64), self.size)
