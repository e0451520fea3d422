"""The kernel-size sweep: at which scale does a metric follow judged complexity best?"""

from dataclasses import dataclass

import numpy as np

from complexity.correlation import explained, pearson
from complexity.folds import FOLDS, folds
from complexity.judgments import Floats, Indices
from complexity.metrics.edge_intensity import edge_intensity
from complexity.metrics.lacunarity import lacunarity
from complexity.metrics.scene import Scene

SWEPT = {"edgeIntensity": edge_intensity, "lacunarity": lacunarity}


@dataclass(frozen=True)
class Sweep:
    sizes: tuple[float, ...] = (0.15, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
    """In metres."""

    def __call__(self, scene: Scene) -> list[float | None]:
        """Each swept metric at each size."""
        return [metric(scene, size) for metric in SWEPT.values() for size in self.sizes]


@dataclass(frozen=True)
class SweepFit:
    sizes: list[float]
    r_squared: list[float]
    cross_validated: float | None
    """The R² on held-out images, when both the size and the line come from the others."""
    images: int

    @property
    def best(self) -> float:
        return self.sizes[int(np.argmax(self.r_squared))]


def fit_sweep(sizes: tuple[float, ...], values: Floats, scores: Floats, groups: Indices) -> SweepFit | None:
    """`values` is images x sizes. All sizes are compared on the same images, so one that many lack is dropped."""
    is_defined = np.isfinite(values)
    usable = is_defined.mean(axis=0) >= 0.8 * is_defined.any(axis=1).mean()
    kept = is_defined[:, usable].all(axis=1)
    values, scores, groups = values[kept][:, usable], scores[kept], groups[kept]
    if not usable.any() or len(scores) < 3:
        return None
    cross_validated = None
    if len(set(groups)) >= 2 * FOLDS:
        predicted = np.empty(len(scores))
        for held in folds(groups):
            best = values[:, np.argmax(_r_squared(values[~held], scores[~held]))]
            x, y = best[~held], scores[~held]
            slope = np.cov(x, y)[0, 1] / x.var(ddof=1) if np.ptp(x) else 0
            predicted[held] = y.mean() + slope * (best[held] - x.mean())
        cross_validated = explained(scores, predicted)
    return SweepFit(np.array(sizes)[usable].tolist(), _r_squared(values, scores), cross_validated, len(scores))


def _r_squared(values: Floats, scores: Floats) -> list[float]:
    return [(pearson(column, scores) or 0) ** 2 for column in values.T]
