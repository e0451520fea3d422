"""Seabed texture: how much structure there is at each scale, and of what kind."""

import cv2
import numpy as np

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.picture import Mask, Picture, Pixels, blur, resize

OCTAVES = 5
PATTERN_OCTAVES = 3
LONGEST_SIDE = 2048
CONTRAST_FLOOR = 1e-3  # Keeps logarithms and ratios finite on a blank image.

_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def texture(picture: Picture) -> Vectors:
    """Mean backscatter, then statistics of a Gaussian pyramid of the image divided by that mean.

    Each of five octaves gives its contrast, directionality, patchiness and skew, and the first three
    give a histogram of local binary patterns (Ojala, Pietikäinen and Mäenpää 2002). Every part is
    a logarithm or a share, so no scaling is fitted to data. Mirroring changes next to nothing.
    """
    picture = picture.within(LONGEST_SIDE)
    grey = picture.grey
    brightness = float(grey.mean()) + 10 * CONTRAST_FLOOR
    level = grey / np.float32(brightness)
    contrasts, structure, patterns = [], [], []
    for octave in range(OCTAVES):
        valid = _interior(picture.valid, level.shape)
        smooth = blur(level, 1.0)
        band = level - smooth
        contrasts.append(np.log(np.sqrt(_mean(band * band, valid)) + CONTRAST_FLOOR))
        structure += [*_directionality(band, valid), *_distribution(band, valid)]
        if octave < PATTERN_OCTAVES:
            patterns.append(np.sqrt(_binary_patterns(blur(level, 0.6), valid)))
        level = resize(smooth, (level.shape[1] + 1) // 2, (level.shape[0] + 1) // 2)
    overall = np.mean(contrasts)
    spectrum = np.array(contrasts) - overall
    parts = [2 * np.log(brightness), overall, *(spectrum / 2), *structure, *(4 * np.concatenate(patterns))]
    return np.array(parts, np.float32)


def _interior(valid: Mask | None, shape: tuple[int, ...]) -> Mask | None:
    """The valid pixels of one octave that lie clear of the edge of the data."""
    if valid is None:
        return None
    whole = resize(valid.astype(np.float32), shape[1], shape[0]) > 0.99
    inner = cv2.erode(whole.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return inner if inner.any() else None


def _mean(values: Pixels, valid: Mask | None) -> float:
    return float(cv2.mean(values, None if valid is None else valid.view(np.uint8))[0])


def _directionality(band: Pixels, valid: Mask | None) -> list[float]:
    """Coherence of the structure tensor over the image and locally, and its lean to the image's axes."""
    across = np.asarray(cv2.Scharr(band, cv2.CV_32F, 1, 0, scale=1 / 16), dtype=np.float32)
    along = np.asarray(cv2.Scharr(band, cv2.CV_32F, 0, 1, scale=1 / 16), dtype=np.float32)
    energy = across * across + along * along + np.float32(CONTRAST_FLOOR**2)
    axial, diagonal = across * across - along * along, 2 * across * along
    total, lean = _mean(energy, valid), _mean(axial, valid)
    local = np.sqrt(blur(axial, 3.0) ** 2 + blur(diagonal, 3.0) ** 2)
    return [np.hypot(lean, _mean(diagonal, valid)) / total, _mean(local, valid) / total, lean / total / 2]


def _distribution(band: Pixels, valid: Mask | None) -> list[float]:
    """Patchiness (how unevenly contrast is spread) and skew (highlights against shadows)."""
    magnitude = np.abs(band)
    typical = _mean(magnitude, valid) + CONTRAST_FLOOR
    unevenness = np.abs(blur(magnitude, 3.0) - np.float32(_mean(magnitude, valid)))
    skew = _mean(band * magnitude, valid) / (_mean(band * band, valid) + CONTRAST_FLOOR**2)
    return [2 * _mean(unevenness, valid) / typical, skew]


def _pattern_bins() -> np.ndarray:
    bits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.where(uniform, bits.sum(axis=1), 9)


_PATTERN_BINS = _pattern_bins()


def _binary_patterns(level: Pixels, valid: Mask | None) -> np.ndarray:
    """Shares of the ten rotation-invariant uniform patterns of eight neighbours."""
    height, width = level.shape
    padded = np.pad(level, 1, mode="edge")
    threshold = level + np.float32(CONTRAST_FLOOR / 10)  # Rounding noise makes no pattern.
    codes = np.zeros(level.shape, np.uint8)
    for bit, (row, column) in enumerate(_RING):
        codes += (padded[row : row + height, column : column + width] > threshold) * np.uint8(1 << bit)
    counts = np.bincount(codes.ravel() if valid is None else codes[valid], minlength=256)
    return np.asarray(np.bincount(_PATTERN_BINS, counts, minlength=10) / counts.sum())


TEXTURE = Descriptor("texture", 1, texture, at_ground_resolution=True)
