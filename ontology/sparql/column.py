"""One property's values in order, so that any test of a value passes a few spans of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ontology.terms import Kind

Mask = NDArray[np.bool_]
Bits = NDArray[np.uint64]
"""A mask with a bit for each row, least significant first."""
Span = tuple[int, int]

_SEGMENTS = 96
_SPANS_WITHOUT_INDEX = 4  # Making the index costs as much as some twenty spans without it.


def packed(rows: ArrayLike, row_count: int) -> Bits:
    mask = np.zeros(row_count + -row_count % 64, np.bool_)
    mask[np.asarray(rows, np.intp)] = True
    return np.packbits(mask, bitorder="little").view(np.uint64)


def unpacked(bits: Bits, row_count: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=row_count, bitorder="little").view(np.bool_)


def sort_keys(values: NDArray[np.int32], kinds: NDArray[np.int8], numbers: NDArray[np.float64]) -> np.ndarray:
    """They put numbers by size and then all else, each by term id."""
    keys = np.empty(len(values), np.complex128)
    keys.real, keys.imag = numbers, values
    keys.real[kinds == Kind.BOOLEAN] = np.nan
    return keys


class Column:
    """An entry for each pair of image and value, asserted or inferred, in order of `sort_keys`."""

    def __init__(
        self, rows: NDArray[np.int32], values: NDArray[np.int32], kinds: NDArray[np.int8], numbers: NDArray[np.float64]
    ) -> None:
        self.rows = rows
        self.values = values
        """Term ids."""
        self.kinds = kinds
        self.numbers = numbers
        """NaN where the value is not a number or a boolean."""
        self._segments: _Segments | None = None
        self._long_spans = 0

    @cached_property
    def is_exact(self) -> bool:
        return not (self.kinds == Kind.OTHER).any()

    @cached_property
    def is_number(self) -> Mask:
        return np.asarray(~np.isnan(self.numbers) & (self.kinds != Kind.BOOLEAN))

    @cached_property
    def number_count(self) -> int:
        return int(np.count_nonzero(self.is_number))

    @cached_property
    def runs(self) -> NDArray[np.intp]:
        """Where each distinct value starts, and then the end."""
        return np.flatnonzero(np.diff(self.values, prepend=np.int32(0), append=np.int32(0)))

    @property
    def distinct(self) -> list[int]:
        return list(self.values[self.runs[:-1]].tolist())

    @property
    def distinct_count(self) -> int:
        return len(self.runs[:-1])

    def of_number(self, number: float) -> Span:
        start = bisect_left(self.numbers, number, 0, self.number_count)
        return start, bisect_right(self.numbers, number, start, self.number_count)

    def of_value(self, value: int, within: Span | None = None) -> Span:
        """For a number, `within` is the span of its size."""
        start, end = within or (self.number_count, len(self.values))
        start = bisect_left(self.values, value, start, end)
        return start, bisect_right(self.values, value, start, end)

    def holders(self, spans: Iterable[Span], row_count: int) -> Bits:
        """The rows that have an entry in one of the spans."""
        bits, loose = None, []
        for start, end in spans:
            is_long = (end - start) * _SEGMENTS > row_count
            self._long_spans += is_long
            if is_long and self._long_spans > _SPANS_WITHOUT_INDEX:
                segments = self._segments  # Another thread may replace it, for another row count.
                if segments is None or segments.row_count != row_count:
                    segments = self._segments = _Segments(self, row_count)
                first, last, whole = segments.within(start, end)
                bits = whole if bits is None else bits | whole
                loose += [self.rows[low:high] for low, high in ((start, first), (last, end)) if low < high]
            else:
                loose.append(self.rows[start:end])
        if bits is not None and not loose:
            return bits
        rest = packed(np.concatenate(loose, dtype=np.intp) if loose else (), row_count)
        return rest if bits is None else bits | rest


class _Segments:
    """A bitmap index: the column cut into about equal stretches, and the rows of each. A common value has its own."""

    def __init__(self, column: Column, row_count: int) -> None:
        self.row_count = row_count
        size, runs = len(column.rows), column.runs
        marked = runs.searchsorted(np.arange(_SEGMENTS) * size // _SEGMENTS, "right") - 1
        common = np.flatnonzero(np.diff(runs) * _SEGMENTS > size)
        self._edges: list[int] = sorted({*runs[marked].tolist(), *runs[common + 1].tolist(), size})
        self._bits = np.array([packed(column.rows[start:end], row_count) for start, end in pairwise(self._edges)])
        self._is_running = (
            np.bitwise_count(np.bitwise_or.reduce(self._bits)).sum() == np.bitwise_count(self._bits).sum()
        )
        if self._is_running:  # No row is in two segments, so any run of them is a difference of two running totals.
            self._bits = np.bitwise_or.accumulate(np.vstack([packed((), row_count), self._bits]))

    def within(self, start: int, end: int) -> tuple[int, int, Bits]:
        """The part of a span that whole segments cover, and its rows."""
        first, last = bisect_left(self._edges, start), bisect_right(self._edges, end) - 1
        if first >= last:
            return end, end, packed((), self.row_count)
        bits = (
            self._bits[first] ^ self._bits[last] if self._is_running else np.bitwise_or.reduce(self._bits[first:last])
        )
        return self._edges[first], self._edges[last], bits
