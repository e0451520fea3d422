"""Edge intensity: how prominent an image's structure is at one scale."""

from functools import cache

import cv2
import numpy as np

from complexity.metrics.base import Metric
from complexity.metrics.scene import Pixels, Scene, box_sums, mean_of

KERNEL_METRES = 1.5
MOST_TAPS = 15
_LEAST_VALID_SHARE = 0.9


def edge_intensity(scene: Scene, kernel: float = KERNEL_METRES) -> float | None:
    """The mean of sqrt(Gx² + Gy²), the responses to Sobel kernels `kernel` metres wide, wherever they fit.

    The image is first averaged down until the kernel spans an odd number of pixels, 15 at most, so the value does
    not depend on the sensor's resolution. A step from black to white gives a response of 1.

    >>> ramp = np.tile(np.arange(20, dtype=np.float32) / 100, (20, 1))
    >>> round(edge_intensity(Scene.of(ramp, pixel_size=0.5)), 6)
    0.02
    """
    width = max(3.0, scene.pixels_in(kernel))
    if width > min(scene.shown.shape):
        return None
    taps = min(MOST_TAPS, (int(width) - 1) // 2 * 2 + 1)
    shown = _shrunk(scene.shown, taps / width)
    shown = shown - shown[0, 0]  # The kernels are blind to the level, and rounding is not.
    across, down = (cv2.matchTemplate(shown, each, cv2.TM_CCORR) for each in _sobel_pair(taps))
    covered = None if scene.valid is None else box_sums(_shrunk(scene.valid.astype(np.float32), taps / width), taps)
    counted = None if covered is None else covered >= _LEAST_VALID_SHARE * taps**2
    return mean_of(np.sqrt(across * across + down * down), counted)


def _shrunk(pixels: Pixels, factor: float) -> Pixels:
    size = (round(pixels.shape[1] * factor), round(pixels.shape[0] * factor))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.float32)


@cache
def _sobel_pair(taps: int) -> tuple[Pixels, Pixels]:
    """Weights x / (x² + y²), which at 3 x 3 are Sobel's. Stretched blocks would be blind to 1 m ripples."""
    y, x = np.mgrid[:taps, :taps] - taps // 2
    weights = x / np.maximum(x * x + y * y, 1)
    across = (weights / weights[x > 0].sum()).astype(np.float32)
    return across, across.T.copy()


METRIC = Metric(edge_intensity, {"edgeIntensity": "Sobel kernel of {size:g} m"}, size="edge_kernel")
