"""Lacunarity: how unevenly intensity fills an image."""

import numpy as np

from complexity.metrics.scene import Scene, box_sums, mean_of

WINDOW_METRES = 1.5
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
    values = (scene.magnitude if scene.valid is None else scene.magnitude * scene.valid).astype(np.float64)
    count = side**2 if scene.valid is None else box_sums(scene.valid.view(np.uint8), side)
    sums = box_sums(values, side)
    counted = (sums > _BLACK * values.mean() * count) & (2 * count >= side**2)
    ratios = box_sums(np.square(values, out=values), side)
    ratios *= count
    np.divide(ratios, np.square(sums, out=sums), out=ratios, where=counted)
    mean = mean_of(ratios, counted)
    return mean and max(0.0, mean - 1)
