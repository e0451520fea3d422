"""Nearest neighbours, nearly always: faiss scans 4-bit codes in the cells around the query, and the best are measured.

Two checks keep the recall up on any vectors. A new index tries itself on some of them, and raises its effort until it
misses almost nothing. And where a query's nearest turn up late, in the outer cells or far down the proposals, others
are likely to lie beyond: the index then gives no answer, and the caller searches exactly.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Self

import faiss
import numpy as np

from retrieval.axes import principal_axes, sampled
from retrieval.candidates import Candidates
from retrieval.index import Floats, OneThread, Rows, Singles, squared_distances

_KEPT_SHARE = 0.88  # Of the variance.
_MOST_AXES = 256
_K = 10  # A search for fewer is made for this many, since fewer say too little of what lies beyond.
_PROBED = 20  # Cells, with the least effort, no filter and the least k.
_TRUSTED = 0.6  # The share of the cells, and of the proposals, in which the nearest must lie.
_EFFORTS = (1, 2, 4)
_TRIALS = 128
_LEAST_RECALL = 0.996  # In the trials. Queries from outside fare a little worse.
_BATCH = 16_384


class ApproximateIndex:
    """`arrays` is all that must be stored. It serves one thread at a time."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._centre, self._turn, self._cells = arrays["centre"], arrays["turn"], arrays["cells"]
        self.fitted_rows, self._effort = int(arrays["fitted_rows"]), int(arrays["effort"])
        self._index = faiss.deserialize_index(arrays["index"])
        self._quantizer, self._cell_count = self._index.quantizer, self._index.nlist
        self._selector = faiss.IDSelectorBitmap(0, None)  # Making these two takes a tenth as long as a search.
        self._settings = faiss.SearchParametersIVF(sel=self._selector)

    @property
    def arrays(self) -> dict[str, Any]:
        own = {"centre": self._centre, "turn": self._turn, "cells": self._cells, "effort": self._effort}
        return own | {"fitted_rows": self.fitted_rows, "index": faiss.serialize_index(self._index)}

    @classmethod
    def of(cls, vectors: Singles, used: Candidates) -> Self:
        axes = principal_axes(vectors, used.rows)
        width = next((count for count in range(32, _MOST_AXES, 32) if axes.share(count) >= _KEPT_SHARE), _MOST_AXES)
        directions = axes.directions[:width]
        # A random rotation shares the variance out evenly, so that every code tells as much.
        rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width)))[0][:, : len(directions)]
        centre, turn = axes.centre.astype(np.float32), (rotation @ directions / axes.spread).astype(np.float32)
        cell_count = math.isqrt(used.count)
        index = faiss.index_factory(width, f"IVF{cell_count},PQ{width}x4fs")
        index.cp.niter, index.cp.min_points_per_centroid = 6, 1
        index.pq.cp.niter, index.pq.cp.max_points_per_centroid = 8, 64
        index.train((vectors[sampled(used.rows, 32 * cell_count)] - centre) @ turn.T)
        empty = {"cells": np.empty(0, np.int16), "effort": 0, "index": faiss.serialize_index(index)}
        made = cls({"centre": centre, "turn": turn, "fitted_rows": len(vectors), **empty})
        made.extend(vectors, used)
        made._calibrate(vectors, used)
        return made

    def extend(self, vectors: Singles, used: Candidates) -> None:
        """With the rows in use that lie past the matrix that it knew."""
        for rows, centred in self._batches(vectors, used.rows[used.rows >= len(self._cells)]):
            self._index.add_with_ids(centred @ self._turn.T, rows)
        self._cells, lists = np.zeros(len(vectors), np.int16), self._index.invlists
        for cell in range(self._cell_count):
            if size := lists.list_size(cell):
                self._cells[faiss.rev_swig_ptr(lists.get_ids(cell), size)] = cell

    def _batches(self, vectors: Singles, rows: Rows) -> Iterator[tuple[Rows, Singles]]:
        for start in range(0, len(rows), _BATCH):
            centred = vectors.take(batch := rows[start : start + _BATCH], axis=0)
            yield batch, np.subtract(centred, self._centre, out=centred)

    def _calibrate(self, vectors: Singles, used: Candidates) -> None:
        """Take the least effort that is enough, or else none at all, which leaves every search exact."""
        trials = sampled(used.rows, _TRIALS)
        queries, nearest = vectors[trials] - self._centre, faiss.ResultHeap(len(trials), 2 * _K)
        for rows, centred in self._batches(vectors, used.rows):
            distances, places = faiss.knn(queries, centred, min(2 * _K, len(rows)))
            nearest.add_result(distances, rows[places])
        nearest.finalize()

        def recall(row: int, near: Rows) -> float:
            query = vectors[row].astype(np.float64)
            if (found := self.proposed(vectors, used.without([row]), query, _K)) is None:
                return 1
            last = np.sort(squared_distances(vectors, near[near != row], query))[_K - 1]
            return float(np.mean(squared_distances(vectors, found, query) <= last))

        for self._effort in (*_EFFORTS, 0):
            if np.mean(list(map(recall, trials.tolist(), nearest.I))) >= _LEAST_RECALL:
                return

    def proposed(self, vectors: Singles, candidates: Candidates, query: Floats, k: int) -> Rows | None:
        """At least k rows that are the nearest or nearly so; or None where that is in doubt."""
        k = max(k, _K)
        probes = round(self._effort * _PROBED * (k / _K * candidates.size / candidates.count) ** 0.3)
        count = self._effort * (6 * k + 20)
        if not 0 < 3 * probes <= self._cell_count or count > candidates.count:
            return None
        turned = self._turn @ (query.astype(np.float32) - self._centre)
        cell_distances, cells = np.empty(probes, np.float32), np.empty(probes, np.int64)
        distances, rows = np.empty(count, np.float32), np.empty(count, np.int64)
        point, *outputs = map(faiss.swig_ptr, (turned, cells, cell_distances, distances, rows))
        self._selector.n, self._selector.bitmap = candidates.bits.nbytes, faiss.swig_ptr(candidates.bits.view(np.uint8))
        self._settings.nprobe = probes
        with OneThread():
            self._quantizer.search_c(1, point, probes, outputs[1], outputs[0])
            self._index.search_preassigned_c(1, point, count, *outputs, False, self._settings)
        if rows[-1] < 0:
            return None
        best = squared_distances(vectors, rows, query).argpartition(k)[:k]
        nearest, outer = rows[best], set(cells[round(_TRUSTED * probes) :].tolist())
        is_late = max(best.tolist()) > _TRUSTED * count or not outer.isdisjoint(self._cells[nearest].tolist())
        return None if is_late else nearest
