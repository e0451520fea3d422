"""Outline shape, whatever its position, size, rotation or handedness.

Each point of the outline is shared softly among channels, by its placement or by how the outline bends there.
Each channel is then expanded in harmonics of an angle that goes round with the outline. Turning or mirroring
the shape, or tracing it from another point, changes only their phases, so the magnitudes are kept.
"""

import numpy as np
from numpy.typing import NDArray

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.foreground import foreground, unframed
from retrieval.outline import Outline, swollen, trace
from retrieval.picture import Picture

LONGEST_SIDE = 512
POINTS = 256
HARMONICS = 10
MARGIN = 0.1  # By which the coarse outline is swollen. Lengths are in root-mean-square radii.
RINGS = np.linspace(0.2, 1.6, 4)  # Distances from the centre.
FACINGS = np.arange(-3, 4)  # Harmonics of the angle between the outline and the ray from the centre.
TURNS = np.linspace(-1.6, 1.6, 4)  # Radians, from concave to convex.
SPANS = (POINTS // 32, POINTS // 8)  # Steps along the outline over which a turn is measured.
BEND_WEIGHT = 2  # Makes up for placements having more and stronger channels.
DIMENSION = 2 * HARMONICS * (len(RINGS) * len(FACINGS) + len(TURNS) ** 2)

Phasors = NDArray[np.complex128]
"""An angle at each point of an outline, as exp(i angle)."""

PROGRESS: Phasors = np.exp(2j * np.pi * np.arange(POINTS) / POINTS)


def shape(picture: Picture) -> Vectors:
    """Spectra of the specimen's outline and of a coarser copy. A picture with no object gives the zero vector.

    The three angles fail in different ways: bearing from the centre changes when a limb bends, progress along
    the outline when a crack lengthens it, and heading when the edge is rough.
    """
    fine = trace(foreground(unframed(picture).within(LONGEST_SIDE)), POINTS)
    if fine is None:
        return np.zeros(DIMENSION, np.float32)
    coarse = swollen(fine, MARGIN)
    spectra = [
        _spectrum(_placements(fine), _bearing(fine)),
        _spectrum(_placements(coarse), PROGRESS),
        _spectrum(_bends(fine), PROGRESS) * BEND_WEIGHT,
        _spectrum(_bends(coarse), _heading(coarse)) * BEND_WEIGHT,
    ]
    return np.concatenate(spectra, dtype=np.float32)


def _bearing(outline: Outline) -> Phasors:
    """The direction from the centre. It fades out near the centre, where the least shift would reverse it."""
    return np.asarray(outline / np.hypot(np.abs(outline), 0.1))


def _heading(outline: Outline) -> Phasors:
    chord = np.roll(outline, -1) - np.roll(outline, 1)
    return np.asarray(chord / (np.abs(chord) + 1e-9))


def _placements(outline: Outline) -> np.ndarray:
    """Points x channels: how far from the centre the outline is, jointly with which way it faces."""
    facing = (_heading(outline) * _bearing(outline).conj())[:, None] ** np.abs(FACINGS)
    return _jointly(np.where(FACINGS < 0, facing.conj(), facing), _soft_bins(np.abs(outline), RINGS))


def _bends(outline: Outline) -> np.ndarray:
    """Points x channels: how the outline turns over a short span, jointly with how it turns over a long one."""
    short, long = (
        np.angle((outline - np.roll(outline, span)) * (np.roll(outline, -span) - outline).conj()) for span in SPANS
    )
    return _jointly(_soft_bins(short, TURNS), _soft_bins(long, TURNS))


def _soft_bins(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    width = 0.6 * (centres[1] - centres[0])
    return np.asarray(np.exp(-0.5 * ((values[:, None] - centres) / width) ** 2))


def _jointly(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(one[:, :, None] * other[:, None, :]).reshape(POINTS, -1)


def _spectrum(channels: np.ndarray, angle: Phasors) -> np.ndarray:
    magnitudes = np.abs(channels.T @ np.vander(angle, HARMONICS, increasing=True)) / POINTS
    # The root evens out strong and weak harmonics; the offset keeps it from magnifying noise near zero.
    return np.asarray(np.sqrt(magnitudes + 0.02)).ravel()


SHAPE = Descriptor("shape", 2, shape)
