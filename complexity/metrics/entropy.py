"""Entropy of neighbouring pixels."""

import cv2
import numpy as np

from complexity.judgments import Floats
from complexity.metrics.base import Metric
from complexity.metrics.scene import Scene

LEVELS = 64


def entropy(scene: Scene) -> float | None:
    """H / (2 log N) - I / log N: the joint entropy and mutual information of side-by-side and stacked pixels.

    There are N = 64 grey levels, and each pair counts both ways round. White noise gives 1, a blank image 0,
    and an even gradient -0.5.

    >>> checks = (np.indices((8, 8)).sum(axis=0) % 2).astype(np.float32)
    >>> round(entropy(Scene.of(checks)) * 12, 6)
    -1.0
    """
    joint = np.zeros((LEVELS, LEVELS))
    for first, second in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        if scene.bytes[first].size:
            both = None if scene.valid is None else (scene.valid[first] & scene.valid[second]).view(np.uint8)
            joint += cv2.calcHist([scene.bytes[first], scene.bytes[second]], [0, 1], both, [LEVELS] * 2, [0, 256] * 2)
    if not joint.any():
        return None
    joint = (joint + joint.T) / (2 * joint.sum())
    together = _shannon(joint)
    mutual = 2 * _shannon(joint.sum(axis=0)) - together
    return float((together / 2 - mutual) / np.log(LEVELS)) + 0.0


def _shannon(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log(shares)).sum())


METRIC = Metric(entropy, {"entropy": f"neighbouring pixels at {LEVELS} grey levels"})
