"""The principal axes of a set of vectors."""

from typing import NamedTuple

import numpy as np

from retrieval.index import Floats, Rows, Singles

_SAMPLE = 8192
_MOST_AXES = 384


class Axes(NamedTuple):
    centre: Floats
    directions: Floats
    """Orthonormal rows, by falling variance."""
    shares: Floats
    """Of the variance, along the first axis, the first two, and so on."""
    spread: float
    """The root mean square distance from the centre, or 1 if all vectors are the same."""

    def share(self, count: int) -> float:
        return float(self.shares[:count][-1])


def sampled(rows: Rows, most: int) -> Rows:
    return np.sort(np.random.default_rng(0).choice(rows, min(most, len(rows)), replace=False))


def principal_axes(vectors: Singles, rows: Rows) -> Axes:
    """From a sample of those rows."""
    sample = vectors[sampled(rows, _SAMPLE)].astype(np.float64)
    centre = sample.mean(axis=0)
    sample -= centre
    spread = float(np.vecdot(sample, sample).mean() ** 0.5) or 1.0
    sample /= spread
    basis = np.eye(len(centre), min(len(centre), _MOST_AXES))
    if len(centre) > _MOST_AXES:  # Long vectors are first cut down to about their main subspace.
        basis = np.linalg.qr(sample.T @ (sample @ np.random.default_rng(0).standard_normal(basis.shape)))[0]
        sample = sample @ basis
    variances, columns = np.linalg.eigh(sample.T @ sample / len(sample))
    return Axes(centre, (basis @ columns).T[::-1].copy(), variances[::-1].cumsum(), spread)
