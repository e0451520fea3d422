"""Lacunarity: how unevenly intensity fills an image."""

import cv2
import numpy as np

from complexity.judgments import Floats, Mask
from complexity.metrics.base import Metric
from complexity.metrics.scene import Pixels, Scene, box_sums, boxes_of, mean_of

WINDOW_METRES = 1.5
_STRIP_PIXELS = 4_000_000  # A mosaic is taken in strips, so that its integral images fit in memory.
_BLACK = 1e-5  # Of the image's mean. Below it a window's mean is lost in the integral image's rounding.


def lacunarity(scene: Scene, window: float = WINDOW_METRES) -> float | None:
    """Variance over squared mean in a sliding window `window` metres wide, averaged over the image.

    It is taken before dynamic range compression, so gain does not change it. Windows that are black, or less
    than half valid, are left out.

    >>> checks = (np.indices((8, 8)).sum(axis=0) % 2).astype(np.float32)
    >>> round(lacunarity(Scene.of(checks, pixel_size=0.75)), 9)
    1.0
    """
    side = max(2, round(scene.pixels_in(window)))
    if side > min(scene.magnitude.shape):
        return None
    floor = _BLACK * (mean_of(scene.magnitude, scene.valid) or 0)
    height, width = scene.magnitude.shape
    step, total, windows = max(side, _STRIP_PIXELS // width), 0.0, 0
    for top in range(0, height - side + 1, step):
        strip = np.s_[top : top + step + side - 1]
        ratios, counted = _ratios(
            scene.magnitude[strip], None if scene.valid is None else scene.valid[strip], side, floor
        )
        count = int(np.count_nonzero(counted))
        total, windows = total + (mean_of(ratios, counted) or 0) * count, windows + count
    return max(0.0, total / windows - 1) if windows else None


def _ratios(values: Pixels, valid: Mask | None, side: int, floor: float) -> tuple[Floats, Mask]:
    """Each window's mean square over its squared mean, and whether the window counts."""
    count = side**2 if valid is None else box_sums(valid.view(np.uint8), side)
    integrals = cv2.integral2(values if valid is None else values * valid, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
    sums, squares = (boxes_of(each, side) for each in integrals)
    counted = sums > floor * count
    if valid is not None:
        counted &= 2 * count >= side**2
    squares *= count
    return np.asarray(cv2.divide(squares, np.square(sums, out=sums)), np.float64), counted


METRIC = Metric(lacunarity, {"lacunarity": "window of {size:g} m, before compression"}, size="lacunarity_window")
