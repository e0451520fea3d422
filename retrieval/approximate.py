"""Nearest neighbours, nearly always: faiss scans 4-bit codes in the cells around the query, and the best are measured.

Where the nearest turn up late, in the outer cells or far down the proposals, others are likely to lie beyond. The
index then gives no answer, and the caller searches exactly.
"""

import math
from collections.abc import Mapping
from typing import Any, Self

import faiss
import numpy as np

from retrieval.axes import principal_axes, sampled
from retrieval.candidates import Candidates
from retrieval.index import Floats, OneThread, Rows, Singles, squared_distances

_KEPT_SHARE = 0.88  # Of the variance.
_MOST_AXES = 256
_PROBED = 20  # Cells, if all rows pass and k is 10.
_TRUSTED = 0.6  # The share of the cells, and of the proposals, in which the nearest must lie.
_BATCH = 16_384


class ApproximateIndex:
    """`arrays` is all that must be stored."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._centre, self._turn, self._cells = arrays["centre"], arrays["turn"], arrays["cells"]
        self.fitted_rows = int(arrays["fitted_rows"])
        self._index = faiss.deserialize_index(arrays["index"])
        self._quantizer = self._index.quantizer

    @property
    def arrays(self) -> dict[str, Any]:
        own = {"centre": self._centre, "turn": self._turn, "cells": self._cells, "fitted_rows": self.fitted_rows}
        return own | {"index": faiss.serialize_index(self._index)}

    @classmethod
    def fitted(cls, vectors: Singles, rows: Rows) -> Self:
        """To those rows. It holds none of them yet."""
        axes = principal_axes(vectors, rows)
        width = next((count for count in range(32, _MOST_AXES, 32) if axes.share(count) >= _KEPT_SHARE), _MOST_AXES)
        directions = axes.directions[:width]
        # A random rotation shares the variance out evenly, so that every code tells as much.
        rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width)))[0][:, : len(directions)]
        turn = (rotation @ directions / axes.spread).astype(np.float32)
        cell_count, centre = math.isqrt(len(rows)), axes.centre.astype(np.float32)
        index = faiss.index_factory(width, f"IVF{cell_count},PQ{width}x4fs")
        index.cp.niter, index.cp.min_points_per_centroid = 6, 1
        index.pq.cp.niter, index.pq.cp.max_points_per_centroid = 8, 64
        index.train((vectors[sampled(rows, 32 * cell_count)] - centre) @ turn.T)
        arrays = {"centre": centre, "turn": turn, "cells": np.empty(0, np.int16), "fitted_rows": np.array(len(vectors))}
        return cls(arrays | {"index": faiss.serialize_index(index)})

    def extend(self, vectors: Singles, rows: Rows) -> None:
        """With those of the rows that lie past the matrix that it knew."""
        rows = rows[rows >= len(self._cells)]
        self._cells = np.pad(self._cells, (0, len(vectors) - len(self._cells)))
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            turned = (vectors[batch] - self._centre) @ self._turn.T
            self._cells[batch] = self._quantizer.assign(turned, 1)[:, 0]
            self._index.add_with_ids(turned, batch)

    def proposed(self, vectors: Singles, candidates: Candidates, query: Floats, k: int) -> Rows | None:
        """The k nearest or nearly so, and a few more; or None where that is in doubt."""
        k = max(k, 10)  # Fewer would say too little of what lies beyond.
        probes, count = round(_PROBED * (k / 10 * candidates.size / candidates.count) ** 0.3), 6 * k + 20
        if 4 * probes > self._index.nlist:
            return None
        turned = self._turn @ (query.astype(np.float32) - self._centre)
        cell_distances, cells = np.empty(probes, np.float32), np.empty(probes, np.int64)
        distances, rows = np.empty(count, np.float32), np.empty(count, np.int64)
        point, *outputs = map(faiss.swig_ptr, (turned, cells, cell_distances, distances, rows))
        selector = faiss.IDSelectorBitmap(candidates.bits.nbytes, faiss.swig_ptr(candidates.bits.view(np.uint8)))
        settings = faiss.SearchParametersIVF(sel=selector, nprobe=probes)
        with OneThread():
            self._quantizer.search_c(1, point, probes, outputs[1], outputs[0])
            self._index.search_preassigned_c(1, point, count, *outputs, False, settings)
        if rows[-1] < 0:
            return None
        best = squared_distances(vectors, rows, query).argpartition(k)[:k]
        nearest, outer = rows[best], set(cells[round(_TRUSTED * probes) :].tolist())
        is_late = max(best.tolist()) > _TRUSTED * count or not outer.isdisjoint(self._cells[nearest].tolist())
        return None if is_late else nearest
