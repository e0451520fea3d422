"""Anisotropy: how strongly a texture runs in one direction."""

from math import ceil, hypot

import cv2
import numpy as np

from complexity.metrics.base import Metric
from complexity.metrics.scene import Scene, box_sums

SMOOTHING_METRES = 0.05
_FLAT = 1e-12  # A mean squared gradient that rounding alone could give.


def anisotropy(scene: Scene) -> float | None:
    """The coherence (λ1 - λ2) / (λ1 + λ2) of the whole image's structure tensor: 0 for no direction, 1 for stripes.

    The gradients are Scharr's, after a Gaussian of 0.05 m that takes the edge off speckle.

    >>> stripes = np.tile(np.sin(np.arange(100, dtype=np.float32)) / 2 + 0.5, (100, 1))
    >>> round(anisotropy(Scene.of(stripes)), 4)
    1.0
    """
    sigma = max(0.1, scene.pixels_in(SMOOTHING_METRES))
    reach = ceil(3 * sigma) + 1
    if 2 * reach >= min(scene.shown.shape):
        return None
    smooth = cv2.GaussianBlur(scene.shown, (2 * reach - 1,) * 2, sigma)
    across, down = (cv2.Scharr(smooth, -1, dx, 1 - dx, scale=1 / 32)[reach:-reach, reach:-reach] for dx in (1, 0))
    side = 2 * reach + 1
    counted = None if scene.valid is None else box_sums(scene.valid.view(np.uint8), side) >= 0.9 * side**2
    mask, count = (None, across.size) if counted is None else (counted.view(np.uint8), np.count_nonzero(counted))
    xx, yy = (cv2.norm(each, cv2.NORM_L2SQR, mask) for each in (across, down))
    twice_xy = xx + yy - cv2.norm(across, down, cv2.NORM_L2SQR, mask)
    return min(1.0, hypot(xx - yy, twice_xy) / (xx + yy)) if xx + yy > _FLAT * count else None


METRIC = Metric(anisotropy, {"anisotropy": f"structure tensor after a Gaussian of {SMOOTHING_METRES:g} m"})
