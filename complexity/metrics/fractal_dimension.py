"""Fractal dimension: how rough an image is as a surface."""

from math import log
from statistics import linear_regression

import cv2
import numpy as np

from complexity.metrics.base import Metric
from complexity.metrics.scene import Scene

LAGS_METRES = (0.1, 0.2, 0.4, 0.8)


def fractal_dimension(scene: Scene) -> float | None:
    """3 - H by the variogram: the mean squared difference of pixels h apart grows as h^(2H).

    It runs from 2 for a smooth surface to 3 for white noise. The lags are 0.1 to 0.8 m, along rows and columns,
    or 1 to 8 pixels where pixels are coarser than that.

    >>> ramp = np.tile(np.linspace(0, 1, 100, dtype=np.float32), (100, 1))
    >>> round(fractal_dimension(Scene.of(ramp)), 4)
    2.0
    """
    stretch = max(1.0, scene.pixel_size / LAGS_METRES[0])
    lags = [
        lag for each in LAGS_METRES if 2 * (lag := round(scene.pixels_in(each * stretch))) <= min(scene.shown.shape)
    ]
    variogram = [_mean_squared_difference(scene, lag) for lag in lags]
    if len(lags) < 2 or not all(variogram):
        return None
    slope = linear_regression(list(map(log, lags)), list(map(log, variogram))).slope
    return min(3.0, max(2.0, 3 - slope / 2))


def _mean_squared_difference(scene: Scene, lag: int) -> float:
    total, count = 0.0, 0
    for first, second in ((np.s_[:-lag], np.s_[lag:]), (np.s_[:, :-lag], np.s_[:, lag:])):
        both = None if scene.valid is None else (scene.valid[first] & scene.valid[second]).view(np.uint8)
        total += cv2.norm(scene.shown[first], scene.shown[second], cv2.NORM_L2SQR, both)
        count += scene.shown[first].size if both is None else cv2.countNonZero(both)
    return total / max(1, count)


METRIC = Metric(
    fractal_dimension, {"fractalDimension": f"variogram at lags of {LAGS_METRES[0]:g} to {LAGS_METRES[-1]:g} m"}
)
