"""A linear projection under which images of one class lie close together, by Euclidean distance."""

from dataclasses import dataclass

import numpy as np

from retrieval.gallery import Gallery, blocks
from retrieval.index import Floats, Rows

MOST_CLASS_DIMENSIONS = 96
LOOKS_DIMENSIONS = 32
LOOKS_WEIGHT = 0.2
_OVERLAP = 4.0  # The squared distance below which two classes' means count as equally hard to tell apart.


@dataclass(frozen=True)
class Projection:
    centre: Floats
    matrix: Floats

    def __call__(self, vectors: Floats) -> Floats:
        return (vectors - self.centre) @ self.matrix


def can_learn(classes: Rows) -> bool:
    """It takes two classes, and one with two examples."""
    return 1 < len(np.unique(classes)) < len(classes)


def learn(vectors: Floats, classes: Rows) -> Projection:
    """Discriminant analysis that attends to the classes that are hard to tell apart.

    Variation within classes is whitened, with shrinkage. Directions are then weighted by the pairs of
    classes that they separate, and close pairs count most (after Loog, Duin and Haeb-Umbach 2001). A
    faint copy of the main components follows, so that looks still order the images of one class, and
    those of classes never seen. Two images lie 1 apart, as a root mean square.
    """
    centre = vectors.mean(axis=0, dtype=np.float64)
    centred = vectors - centre
    by_class = _unit_spread(centred, _discriminants(centred, classes))
    by_looks = _unit_spread(centred, _main_components(centred))
    return Projection(centre, _unit_spread(centred, np.hstack([by_class, LOOKS_WEIGHT * by_looks])) / np.sqrt(2))


def _unit_spread(centred: Floats, matrix: Floats) -> Floats:
    return matrix / (float(np.linalg.norm(centred @ matrix)) / len(centred) ** 0.5 or 1.0)


def _discriminants(centred: Floats, classes: Rows) -> Floats:
    _, members, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    in_order = centred[np.argsort(members, kind="stable")]
    means = np.add.reduceat(in_order, np.cumsum(sizes) - sizes) / sizes[:, None]
    residuals = in_order - means.repeat(sizes, axis=0)
    spread = residuals.std(axis=0)
    units = spread + (1e-3 * spread.mean() + 1e-6 * centred.std() or 1.0)
    means, residuals = means / units, residuals / units
    within = _shrunk_covariance(residuals, len(centred) - len(sizes))
    directions = np.linalg.solve(within, means.T if len(sizes) < len(units) else np.eye(len(units)))
    values, axes = _positive_part(directions.T @ within @ directions)
    whitening = directions @ axes / np.sqrt(values)
    values, axes = _positive_part(_pairwise_scatter(means @ whitening, sizes))
    return np.asarray((whitening @ (axes * values**0.25)[:, -MOST_CLASS_DIMENSIONS:]) / units[:, None])


def _shrunk_covariance(residuals: Floats, freedom: int) -> Floats:
    """Half the shrinkage of Ledoit and Wolf (2004), who aim at the matrix and not at its inverse."""
    count, dimension = residuals.shape
    sample = residuals.T @ residuals / count
    level, size = np.trace(sample) / dimension, np.vdot(sample, sample)
    noise = (np.mean(np.vecdot(residuals, residuals) ** 2) - size) / count
    share = np.clip(noise / max(size - dimension * level**2, 1e-12) / 2, 1 / (1 + freedom), 1)
    return np.asarray(((1 - share) * sample + (share * level + 1e-9) * np.eye(dimension)) * count / max(freedom, 1))


def _pairwise_scatter(means: Floats, sizes: Rows) -> Floats:
    scatter, gallery = np.zeros((means.shape[1],) * 2), Gallery(means)
    for rows in blocks(np.arange(len(means)), len(means)):
        weights = np.outer(sizes[rows], sizes) / (gallery.squared_distances(means[rows]) + _OVERLAP) ** 2
        weights[np.arange(len(rows)), rows] = 0
        scatter += means[rows].T @ (weights.sum(axis=1)[:, None] * means[rows] - weights @ means)
    return scatter


def _positive_part(symmetric: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that are more than rounding error, ascending, and their vectors."""
    values, axes = np.linalg.eigh(symmetric)
    kept = values > 1e-12 * values.max(initial=0)
    return values[kept], axes[:, kept]


def _main_components(centred: Floats) -> Floats:
    """An orthonormal basis close to the leading principal components, by subspace iteration."""
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], min(LOOKS_DIMENSIONS, centred.shape[1])))
    for _ in range(2):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    return basis
