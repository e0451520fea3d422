"""Which colours a picture holds, and where."""

import cv2
import numpy as np

from retrieval.descriptors.base import Vectors
from retrieval.picture import Pixels, resize

LEVELS = 5
GRID = 8
SIDE = 56
DIMMEST_WHITE = 0.05  # A channel that is all but black is not amplified into noise.


def colours(rgb: Pixels) -> Vectors:
    """A histogram and a layout of the colours, which exposure and the colour of the light hardly change.

    Each channel is first divided by its 95th percentile: the white-patch rule of colour constancy.
    """
    small = resize(rgb, SIDE, SIDE)
    white = np.maximum(np.quantile(small, 0.95, axis=(0, 1)), DIMMEST_WHITE)
    balanced = np.clip(small / white, 0, 1).astype(np.float32)
    return np.concatenate([_histogram(balanced), _layout(balanced)])


def _histogram(rgb: Pixels) -> Vectors:
    """Square roots of the shares of a 5 x 5 x 5 colour cube (Swain and Ballard 1991), so of unit length.

    Each pixel is shared among the nearest levels, so a slight change of colour moves the shares slightly.
    """
    steps = rgb.reshape(-1, 3).T[:, None] * (LEVELS - 1)
    red, green, blue = np.maximum(0, 1 - np.abs(steps - np.arange(LEVELS, dtype=np.float32)[:, None]))
    counts = (red[:, None] * green).reshape(LEVELS**2, -1) @ blue.T
    return np.asarray(np.sqrt(counts.ravel() / counts.sum()), np.float32)


def _layout(rgb: Pixels) -> Vectors:
    """Mean CIELAB colour on an 8 x 8 grid, folded left onto right. All black lies 1 from all white."""
    cells = resize(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), np.float32), GRID, GRID) / 100
    folded = (cells + cells[:, ::-1])[:, : GRID // 2] / 2
    return np.asarray(folded.ravel() / np.sqrt(GRID * GRID / 2), np.float32)
