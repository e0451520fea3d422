"""Outline shape, whatever its position, size, rotation or handedness."""

import numpy as np

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.outline import outline
from retrieval.picture import Picture

POINTS = 256
HARMONICS = 12
SPANS = (4, 8, 16, 32, 64)  # Steps along the outline, from fine detail to a quarter of the way round.
DIMENSION = (1 + 2 * len(SPANS)) * HARMONICS


def shape(picture: Picture) -> Vectors:
    """Fourier magnitudes of signatures along the outline.

    The signatures are the distance from the centre and, at five spans, the length of the chord and
    the signed height of the arch over it. Magnitudes forget where the tracing began and which way
    it ran. A picture with no object gives the zero vector.
    """
    points = outline(picture, POINTS)
    if points is None:
        return np.zeros(DIMENSION, np.float32)
    points = points - points.mean()
    step = np.abs(points - np.roll(points, 1)).mean()
    radius = np.abs(points)
    signatures = [radius / radius.mean()]
    for span in SPANS:
        before, after = (np.roll(points, shift) - points for shift in (span, -span))
        arc = span * step
        signatures += [np.abs(after - before) / (2 * arc), (before.conj() * after).imag / arc**2]
    magnitudes = np.abs(np.fft.rfft(signatures)[:, :HARMONICS]) / POINTS
    # The root evens out strong and weak harmonics; the offset keeps it from magnifying noise near zero.
    return np.asarray(np.sqrt(magnitudes + 0.005).ravel(), dtype=np.float32)


SHAPE = Descriptor("shape", 1, shape)
