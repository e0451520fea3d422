"""Tracing the outline of a specimen."""

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.picture import Mask

Outline = NDArray[np.complex128]
"""Evenly spaced points x + iy, centred on their mean, at a root-mean-square distance of 1 from it."""

DRAWING_SCALE = 64  # Pixels to the unit of length, when an outline is drawn again.
SUBPIXEL_BITS = 4


def trace(mask: Mask, points: int) -> Outline | None:
    """The outer contour of the largest object; None if there is no object."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 4:
        return None
    traced = largest[:, 0, 0] + 1j * largest[:, 0, 1]
    # Smoothing takes out the pixel staircase, whose length depends on the rotation.
    smooth = sum(np.roll(traced, shift) * weight for shift, weight in enumerate([1, 2, 3, 2, 1])) / 9
    closed = np.append(smooth, np.asarray(smooth)[0])
    walked = np.concatenate([[0], np.cumsum(np.abs(np.diff(closed)))])
    even = np.interp(np.linspace(0, walked[-1], points, endpoint=False), walked, closed)
    return np.asarray((even - even.mean()) / even.std(), dtype=np.complex128)


def swollen(outline: Outline, margin: float) -> Outline:
    """The outline of everything within `margin` of the object, which bridges cracks and blunts serrations."""
    corners = np.column_stack([outline.real, outline.imag]) * DRAWING_SCALE
    padding = margin * DRAWING_SCALE + 2
    corners += padding - corners.min(axis=0)
    width, height = np.ceil(corners.max(axis=0) + padding).astype(int)
    outside = np.ones((height, width), np.uint8)
    cv2.fillPoly(outside, [np.round(corners * 2**SUBPIXEL_BITS).astype(np.int32)], 0, shift=SUBPIXEL_BITS)
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    traced = trace(distance <= margin * DRAWING_SCALE, len(outline))
    return outline if traced is None else traced
