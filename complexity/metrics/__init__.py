"""The complexity metrics, one module each. A metric that an image cannot have is None."""

from dataclasses import dataclass

from complexity.metrics.anisotropy import SMOOTHING_METRES, anisotropy
from complexity.metrics.compression import JPEG_QUALITY, MEDIAN_PIXELS, compression_ratios
from complexity.metrics.edge_intensity import KERNEL_METRES, edge_intensity
from complexity.metrics.entropy import LEVELS, entropy
from complexity.metrics.fractal_dimension import LAGS_METRES, fractal_dimension
from complexity.metrics.lacunarity import WINDOW_METRES, lacunarity
from complexity.metrics.scene import Scene

VERSION = 1  # Raise it when any metric's value changes: collections then measure their images again.


@dataclass(frozen=True)
class Metrics:
    """All seven, with their adjustable sizes in metres."""

    edge_kernel: float = KERNEL_METRES
    lacunarity_window: float = WINDOW_METRES

    def methods(self) -> dict[str, str]:
        """Each metric's parameters, by its name in the vocabulary."""
        compression = f"{MEDIAN_PIXELS}-pixel median filter, viridis, JPEG at quality {JPEG_QUALITY} over PNG"
        return {
            "edgeIntensity": f"Sobel kernel of {self.edge_kernel:g} m",
            "lacunarity": f"window of {self.lacunarity_window:g} m, before compression",
            "entropy": f"neighbouring pixels at {LEVELS} grey levels",
            "compressionRatio": compression,
            "compressionRatioRmse": "the compression ratio over the JPEG's error in levels of 255",
            "fractalDimension": f"variogram at lags of {LAGS_METRES[0]:g} to {LAGS_METRES[-1]:g} m",
            "anisotropy": f"structure tensor after a Gaussian of {SMOOTHING_METRES:g} m",
        }

    def __call__(self, scene: Scene) -> list[float | None]:
        """In the order of `methods`."""
        if scene.valid is not None and not scene.valid.any():
            return [None] * len(self.methods())
        return [
            edge_intensity(scene, self.edge_kernel),
            lacunarity(scene, self.lacunarity_window),
            entropy(scene),
            *compression_ratios(scene),
            fractal_dimension(scene),
            anisotropy(scene),
        ]
