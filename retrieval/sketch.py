"""Ruling out most rows without measuring them, and never a row that is among the nearest.

A vector's sketch is its place along the first few principal axes, and then the length of the rest. Two sketches are
never farther apart than their vectors. So once some k candidates are known to lie within a distance, every row whose
sketch lies beyond it can go. Each stage uses longer sketches, on what the last one left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.axes import Axes
from retrieval.candidates import Candidates
from retrieval.index import EPSILON, Floats, Rows, Singles, reach, squared_distances

BLOCK = 1024
"""The first stage is stored in blocks of this many rows, each transposed, which is the quickest form to scan."""

_AXES = (14, 47, 127)  # With what is added to them, each fills whole cache lines.
_LEAST_SHARE = 0.35  # Of the variance. A sketch with less rules out too little to pay for itself.
_SCANNED_SHARE = 0.04  # With more candidates than this, scanning all rows is quicker than picking them out.
_STRIDE = 31
_UNDERFLOW = 1e-33


def stage_axes(axes: Axes) -> list[int]:
    """How many axes each stage should have. None does for vectors that are short or have no main directions."""
    return [count for count in _AXES if 2 * count < len(axes.centre) and axes.share(count) >= _LEAST_SHARE]


@dataclass(frozen=True)
class Sketcher:
    centre: Floats
    directions: Floats
    counts: Sequence[int]

    @property
    def widths(self) -> list[int]:
        return [count + 1 + (stage == 0) for stage, count in enumerate(self.counts)]

    def __call__(self, vectors: Singles) -> list[Singles]:
        """Each stage's sketches. The first stage's end with the squared length, to give distances by one product."""
        centred = vectors - self.centre
        along, squared = centred @ self.directions.T, np.vecdot(centred, centred)
        stages: list[Singles] = []
        for count in self.counts:
            rest = np.sqrt(np.maximum(squared - np.vecdot(along[:, :count], along[:, :count]), 0))
            stages.append(np.column_stack([along[:, :count], rest, squared][: 2 if stages else 3]).astype(np.float32))
        return stages


@dataclass(frozen=True)
class Sketch:
    sketcher: Sketcher
    vectors: Singles
    blocks: Singles
    """The first stage: blocks x width x BLOCK."""
    later: Sequence[Singles]

    def narrowed(self, candidates: Candidates, query: Floats, k: int) -> Rows:
        """Candidates that are sure to include the k nearest and their ties."""
        return _Search(self, query, k).narrowed(candidates)


class _Search:
    def __init__(self, sketch: Sketch, query: Floats, k: int) -> None:
        self._sketch, self._query, self._k = sketch, query, k
        self._seeds = 2 * k + 12
        centred = query - sketch.sketcher.centre
        self._along, self._squared = sketch.sketcher.directions @ centred, float(centred @ centred)
        self._limit = np.inf
        """No row that matters has a squared distance beyond this, by any stage."""

    def narrowed(self, candidates: Candidates) -> Rows:
        is_scanned = candidates.count > _SCANNED_SHARE * candidates.size or not self._sketch.later
        rows = self._scanned(candidates) if is_scanned else candidates.rows
        for stage in self._sketch.later:
            if len(rows) > 6 * self._seeds:
                bounds = self._tightened(stage, rows)
                rows = rows.compress(bounds <= self._limit)
        return rows

    def _sketched(self, count: int, *more: float) -> Floats:
        along = self._along[:count]
        return np.concatenate([along, [max(self._squared - float(along @ along), 0) ** 0.5, *more]])

    def _scanned(self, candidates: Candidates) -> Rows:
        blocks, later = self._sketch.blocks, self._sketch.later
        weights = (-2 * self._sketched(blocks.shape[1] - 2, -0.5)).astype(np.float32)
        scores = (weights @ blocks).ravel()[: candidates.size]  # The bounds, less the query's squared length.
        sample = scores[::_STRIDE].compress(candidates.mask[::_STRIDE])
        if len(sample) <= self._seeds:
            return candidates.rows
        cut = np.partition(sample, self._seeds)[self._seeds]
        rows: Rows = ((scores <= cut) & candidates.mask).nonzero()[0]
        self._tightened(later[0] if later else self._sketch.vectors, rows)
        if (most := self._limit - self._squared) <= cut:
            return rows.compress(scores[rows] <= most)
        return np.flatnonzero((scores <= most) & candidates.mask)

    def _tightened(self, stage: Singles, rows: Rows) -> Singles:
        """The rows' bounds. Those that seem nearest are measured, which lowers the limit."""
        vectors, query = self._sketch.vectors, self._query
        bounds = squared_distances(stage, rows, query if stage is vectors else self._sketched(stage.shape[1] - 1))
        seeds = rows[bounds.argpartition(self._seeds)[: self._seeds]]
        within = reach(squared_distances(vectors, seeds, query), query, self._k)
        # A row that matters is at most `within` farther from the centre than the query, which bounds its rounding.
        rounding = (len(self._along) + 32) * EPSILON * (2 * self._squared**0.5 + within) ** 2 + _UNDERFLOW
        self._limit = min(self._limit, within**2 + rounding)
        return bounds
