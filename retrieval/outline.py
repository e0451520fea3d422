"""Finding the specimen in a picture, and tracing its outline."""

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.picture import Mask, Picture

LONGEST_SIDE = 512

Outline = NDArray[np.complex128]


def border(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def foreground(picture: Picture) -> Mask:
    """The opaque part of a cut-out, or else the side of Otsu's threshold that keeps off the border."""
    valid = picture.valid
    if valid is not None and border(valid).mean() < 0.5:
        return valid
    grey = cv2.normalize(picture.grey, np.empty(0), 0, 255, cv2.NORM_MINMAX).round().astype(np.uint8)
    bright: Mask = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1] > 0
    # A tightly cropped specimen may cover most of the border, but seldom the corners too.
    corners = bright[[0, 0, -1, -1], [0, -1, 0, -1]]
    specimen = ~bright if border(bright).mean() + corners.mean() > 1 else bright
    return specimen if valid is None else specimen & valid


def outline(picture: Picture, points: int) -> Outline | None:
    """The largest object's outer contour, as evenly spaced points x + iy; None if there is no object."""
    mask = foreground(picture.within(LONGEST_SIDE)).astype(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 4:
        return None
    traced = largest[:, 0, 0] + 1j * largest[:, 0, 1]
    # Smoothing takes out the pixel staircase, whose length depends on the rotation.
    smooth = sum(np.roll(traced, shift) * weight for shift, weight in enumerate([1, 2, 3, 2, 1])) / 9
    closed = np.append(smooth, np.asarray(smooth)[0])
    walked = np.concatenate([[0], np.cumsum(np.abs(np.diff(closed)))])
    even = np.interp(np.linspace(0, walked[-1], points, endpoint=False), walked, closed)
    return np.asarray(even, dtype=np.complex128)
