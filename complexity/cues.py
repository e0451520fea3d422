"""Cues to how complex an image looks: the features from which complexity is predicted.

They need no trained model, and are taken at the size at which a rater sees the image. Beside the metrics there are,
at four scales: edges and corners, how much of the frame they fill, the number of regions and of colours, congestion
(how much contrast varies), how little the image repeats itself, and the size of its JPEG.
"""

from collections.abc import Iterator
from math import log, sqrt
from typing import Any

import cv2
import numpy as np

from complexity.judgments import Floats
from complexity.metrics.anisotropy import anisotropy
from complexity.metrics.edge_intensity import edge_intensity
from complexity.metrics.entropy import entropy
from complexity.metrics.fractal_dimension import fractal_dimension
from complexity.metrics.lacunarity import lacunarity
from complexity.metrics.scene import Pixels, Scene

VERSION = 1  # Raise it when any cue's value changes.
AREA = 384**2
OCTAVES = 4

_FLOOR = 0.1  # Of a lightness that runs to 100: keeps logarithms finite.
_GRID = 16


def cues(rgb: Pixels) -> Floats:
    """From red, green and blue in [0, 1]. Every cue is finite, whatever the image."""
    height, width = rgb.shape[:2]
    aspect = min(4.0, max(0.25, width / height))
    size = (round(sqrt(AREA * aspect)), round(sqrt(AREA / aspect)))
    level: Any = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if width > size[0] else cv2.INTER_LINEAR)
    level = cv2.convertScaleAbs(level, alpha=255)
    found = list(_metrics(cv2.cvtColor(level, cv2.COLOR_RGB2GRAY)))
    for octave in range(OCTAVES):
        lab = cv2.cvtColor(level, cv2.COLOR_RGB2Lab)
        found += [*_edges(lab), *_colours(level), log(len(cv2.imencode(".jpg", level)[1]))]
        if octave:
            found += [*_regions(lab), *_novelty(lab)]
        level = cv2.pyrDown(level)
    return np.array(found)


def _metrics(grey: Any) -> Iterator[float]:
    scene = Scene.of(grey / np.float32(255))
    for spread in (*(edge_intensity(scene, kernel) for kernel in (0.75, 1.5, 3.0)), lacunarity(scene)):
        yield log((spread or 0) + 1e-3)
    yield from (entropy(scene) or 0, fractal_dimension(scene) or 2, anisotropy(scene) or 0)


def _gradients(plane: Any) -> list[Any]:
    return [cv2.Sobel(plane, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)]


def _edges(lab: Any) -> Iterator[float]:
    planes = cv2.split(lab)
    lightness = planes[0].astype(np.float32) * np.float32(100 / 255)
    (across, down), *chroma = map(_gradients, (lightness, *planes[1:]))
    strength = cv2.magnitude(across, down)
    yield log(strength.mean() + _FLOOR)
    yield log(sum(cv2.magnitude(*each).mean() for each in chroma) + _FLOOR)
    cells = cv2.resize(strength, (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    yield from np.log(np.percentile(cells, [10, 50, 90]) + _FLOOR)
    yield sqrt(np.count_nonzero(cv2.Canny(planes[0], 100, 200)) / strength.size)
    # The structure tensor's smaller eigenvalue marks corners, and their difference marks clean edges.
    xx, yy, xy = (cv2.blur(a * b, (5, 5)) for a, b in ((across, across), (down, down), (across, down)))
    total, lead = xx + yy, cv2.magnitude(xx - yy, 2 * xy)
    yield log(np.sqrt(np.maximum(total - lead, 0)).mean() + _FLOOR)
    yield lead.mean() / (total.mean() + _FLOOR)
    yield np.hypot((xx - yy).mean(), 2 * xy.mean()) / (total.mean() + _FLOOR)
    upright = (np.square(xx - yy) - 4 * np.square(xy)) / (lead + _FLOOR)  # Along the frame, or diagonal to it.
    yield upright.mean() / (total.mean() + _FLOOR)
    # Congestion: how much contrast itself varies from place to place.
    local = cv2.blur(strength, (3, 3))
    yield log(np.abs(local - cv2.blur(local, (11, 11))).mean() + _FLOOR)


def _colours(rgb: Any) -> Iterator[float]:
    counts = cv2.calcHist([rgb], [0, 1, 2], None, [32] * 3, [0, 256] * 3)
    counts = counts[counts > 0] / counts.sum()
    yield log(len(counts))
    yield -(counts * np.log(counts)).sum()


def _regions(lab: Any) -> Iterator[float]:
    """Maximally stable regions, and patches of even colour."""
    smooth = cv2.medianBlur(lab, 3)
    lightness = smooth[..., 0].copy()
    yield sqrt(len(cv2.MSER.create(5, 12, lightness.size // 8).detectRegions(lightness)[1]))
    steps = cv2.split(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    borders = np.maximum.reduce(steps)
    for threshold in (8, 24):
        patches = cv2.connectedComponentsWithStats((borders < threshold).view(np.uint8), connectivity=4)[2]
        areas = patches[1:, cv2.CC_STAT_AREA]
        yield sqrt(np.count_nonzero(areas >= 4))
        yield sqrt(areas.max(initial=0) / borders.size)


def _novelty(lab: Any) -> Iterator[float]:
    """How far each cell's colour and texture are from those of the most similar cell, and of its neighbours."""
    values = lab.astype(np.float32)
    slopes = [2 * np.abs(each) for each in _gradients(values[..., 0])]
    cells = np.dstack([cv2.resize(each, (_GRID, _GRID), interpolation=cv2.INTER_AREA) for each in (values, *slopes)])
    flat = cells.reshape(_GRID**2, -1).astype(np.float64)
    squares = (flat**2).sum(axis=1)
    apart = np.sqrt(np.maximum(squares + squares[:, None] - 2 * flat @ flat.T, 0))
    yield log(np.partition(apart, 1, axis=1)[:, 1].mean() + _FLOOR)
    yield log(apart.mean() + _FLOOR)
    steps = [np.linalg.norm(np.diff(cells, axis=axis), axis=2).ravel() for axis in (0, 1)]
    yield log(np.median(steps) + _FLOOR)
