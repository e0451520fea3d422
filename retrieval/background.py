"""Estimating how an unevenly lit picture would look without its specimen."""

import cv2
import numpy as np

from retrieval.picture import Picture, Pixels, blur

FIT_SIDE = 64  # Longest side at which the light is fitted.
DEGREE = 6  # Enough for a gradient with a hot spot or a steep, off-centre vignette.
BLOTCH = 2.5  # Pixels at that size. What is finer than this is not light.
OUTLIER = 5  # In median misfits.


def background(grey: Pixels) -> Pixels:
    """A smooth surface through the ground around the specimen."""
    small = Picture(grey).within(FIT_SIDE).grey
    if min(small.shape) <= DEGREE:
        return np.full_like(grey, np.median(border(grey)))
    shading = _shading(small)
    around = surround(small - shading)
    shading += np.median(around)
    cutoff = OUTLIER * np.median(np.abs(around - np.median(around)))
    light = shading
    for _ in range(2):
        # Normalised convolution over the bare ground takes up the blotches that a polynomial cannot follow.
        bare = np.asarray(cv2.erode(_biweight(small - light, cutoff), np.ones((3, 3), np.uint8)), dtype=np.float32)
        light = shading + blur((small - shading) * bare, BLOTCH) / (blur(bare, BLOTCH) + 0.05)
    return np.asarray(cv2.resize(light, grey.shape[::-1], interpolation=cv2.INTER_CUBIC), dtype=np.float32)


def border(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def surround(values: Pixels) -> Pixels:
    """The border and the corners in equal numbers, since a tightly cropped specimen seldom covers both."""
    reach = max(1, min(values.shape) // 16)
    ends = np.r_[:reach, -reach:0]
    sides = border(values)
    return np.concatenate([sides, np.resize(values[np.ix_(ends, ends)], len(sides))])


def _shading(grey: Pixels) -> Pixels:
    """A polynomial that follows the light, up to a constant, by iteratively reweighted least squares.

    It is fitted to slopes rather than levels: there even a large specimen is an outlier, seen only at its edges.
    """
    y, x = (np.polynomial.legendre.legvander(np.linspace(-1, 1, side), DEGREE) for side in grey.shape)
    orders = [(row, total - row) for total in range(1, DEGREE + 1) for row in range(total + 1)]
    terms = np.array([np.outer(y[:, row], x[:, column]) for row, column in orders], np.float32)
    design, slopes = np.array([_slopes(term) for term in terms]), _slopes(grey)
    misfit = slopes
    for _ in range(4):
        weighted = design * _biweight(misfit, OUTLIER * np.median(np.abs(misfit)))
        amounts = np.linalg.lstsq(weighted @ design.T, weighted @ slopes)[0]
        misfit = slopes - amounts @ design
    return np.tensordot(amounts, terms, 1).astype(np.float32)


def _slopes(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.diff(values, axis=axis).ravel() for axis in (0, 1)])


def _biweight(misfit: np.ndarray, cutoff: float) -> np.ndarray:
    """Tukey's weights: 1 for a perfect fit, falling smoothly to 0 at the cutoff."""
    return np.asarray(np.maximum(1 - (misfit / np.float32(cutoff + 1e-6)) ** 2, 0) ** 2)
