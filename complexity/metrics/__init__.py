"""The complexity metrics. Each module that is listed here has a `METRIC`."""

from dataclasses import dataclass
from importlib import import_module

from complexity.metrics.base import Metric
from complexity.metrics.edge_intensity import KERNEL_METRES
from complexity.metrics.lacunarity import WINDOW_METRES
from complexity.metrics.scene import Scene

VERSION = 1  # Raise it when any metric's value changes: collections then measure their images again.

_MODULES = ("edge_intensity", "lacunarity", "entropy", "compression", "fractal_dimension", "anisotropy")
_METRICS: list[Metric] = [import_module(f"{__name__}.{name}").METRIC for name in _MODULES]
NAMES = [name for metric in _METRICS for name in metric.methods]


@dataclass(frozen=True)
class Metrics:
    """All of them, with their adjustable sizes in metres."""

    edge_kernel: float = KERNEL_METRES
    lacunarity_window: float = WINDOW_METRES

    def methods(self) -> dict[str, str]:
        """Each metric's parameters, by its name in the vocabulary."""
        return {name: method for metric in _METRICS for name, method in metric.shown(self).items()}

    def __call__(self, scene: Scene) -> list[float | None]:
        """In the order of `methods`."""
        if scene.is_empty:
            return [None] * len(NAMES)
        return [value for metric in _METRICS for value in metric.values(scene, self)]
