"""Seabed texture: how much structure there is at each scale, and of what kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import hypot, log, pi, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.picture import Mask, Picture, Pixels, blur, resize

OCTAVE_WEIGHTS = (1, 1, 1, 0.75, 0.5)  # The coarsest say more of how a chip was cut than of its seabed.
PATTERN_OCTAVES = 3
LONGEST_SIDE = 2048
CONTRAST_FLOOR = 1e-3  # Keeps logarithms and ratios finite on a blank image.
HALF_TRUSTED_AREA = 250  # Few pixels give noisy statistics. Those of an octave with this many count half.

_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def texture(picture: Picture) -> Vectors:
    """Mean backscatter, then statistics of a Gaussian pyramid of the image divided by that mean.

    Each of five octaves gives its contrast, coherence and evenness, and the first three give a histogram
    of local binary patterns (Ojala, Pietikäinen and Mäenpää 2002). Direction is averaged over the octaves by their
    energy, so that ripples have it in common whatever their wavelength. Every part is a logarithm or a share,
    so no scaling is fitted to data. Mirroring changes next to nothing.
    """
    picture = picture.within(LONGEST_SIDE)
    grey = picture.grey
    brightness = float(grey.mean()) + 10 * CONTRAST_FLOOR
    octaves = list(_pyramid(grey / np.float32(brightness), picture.valid))
    areas = np.array([octave.area for octave in octaves])
    trust = OCTAVE_WEIGHTS * areas / (areas + HALF_TRUSTED_AREA)
    contrast, coherence, *spread = np.transpose([_grain(octave) for octave in octaves])
    energy, sparseness, *directions = np.transpose([_relief(octave) for octave in octaves])
    alignment, obliquity, lean = np.dot(directions, energy / energy.sum())
    patterns = np.concatenate([_binary_patterns(octave) for octave in octaves[:PATTERN_OCTAVES]])
    parts = [
        [np.log(brightness), contrast[0] / 2, *(contrast[1:] / 3)],
        1.5 * trust * coherence,
        np.ravel(trust * spread),
        2 * trust * sparseness,
        [2 * alignment, 2 * obliquity, lean / 4],
        1.5 * np.sqrt(patterns),
    ]
    return np.concatenate(parts, dtype=np.float32)


@dataclass(frozen=True)
class _Octave:
    level: Pixels
    smooth: Pixels
    mask: NDArray[np.uint8] | None
    """The pixels to measure. None stands for all."""
    area: int

    def mean(self, values: Pixels) -> float:
        return float(cv2.mean(values, self.mask)[0])

    def power(self, values: Pixels) -> float:
        return cv2.norm(values, cv2.NORM_L2SQR, self.mask) / self.area

    def moments(self, one: Pixels, other: Pixels) -> tuple[float, float, float]:
        """The sum and the difference of their powers, and twice their mean product. Norms need no scratch arrays."""
        first, second = self.power(one), self.power(other)
        apart = cv2.norm(one, other, cv2.NORM_L2SQR, self.mask) / self.area
        return first + second, first - second, first + second - apart


def _pyramid(level: Pixels, valid: Mask | None) -> Iterator[_Octave]:
    for _ in OCTAVE_WEIGHTS:
        smooth, mask = blur(level, 1.0), _interior(valid, level.shape)
        yield _Octave(level, smooth, mask, level.size if mask is None else cv2.countNonZero(mask))
        level = resize(smooth, (level.shape[1] + 1) // 2, (level.shape[0] + 1) // 2)


def _interior(valid: Mask | None, shape: tuple[int, ...]) -> NDArray[np.uint8] | None:
    """The pixels of one octave that lie clear of the edge of the data, or failing that, those that hold the most."""
    if valid is None:
        return None
    coverage = resize(valid.astype(np.float32), shape[1], shape[0])
    inner = cv2.erode((coverage > 0.9).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(inner if inner.any() else coverage >= coverage.max() / 2, np.uint8)


def _grain(octave: _Octave) -> list[float]:
    """Of the octave's finest band: its log contrast, its coherence of direction, and how its values are spread.

    Skew sets highlights against shadows, tails are 0 for Gaussian noise, and patchiness is the unevenness of contrast.
    """
    band = octave.level - octave.smooth
    magnitude = np.abs(band)
    typical, power = octave.mean(magnitude), octave.power(band) + CONTRAST_FLOOR**2
    contrast = typical + CONTRAST_FLOOR
    tails = log(sqrt(2 / pi * power) / contrast)
    local = cv2.blur(magnitude, (9, 9))
    local -= typical
    patchiness = cv2.norm(local, cv2.NORM_L1, octave.mask) / octave.area / contrast
    magnitude *= band
    skew = octave.mean(magnitude) / power
    energy, axial, diagonal = octave.moments(*_gradients(band))
    return [log(contrast), hypot(axial, diagonal) / (energy + CONTRAST_FLOOR**2), skew, tails, patchiness]


def _relief(octave: _Octave) -> list[float]:
    """Of the gradients of a coarser band, which holds little speckle: their energy, sparseness and direction.

    Sparseness is 0 for Gaussian noise, and grows when a few objects hold the energy. Alignment is coherence with
    one vote a pixel, so that one strong edge does not pass for ripples. Obliquity is 1 for crests at 45 degrees
    to the track, either way. Lean is 1 for upright crests and -1 for level ones.
    """
    band = blur(octave.smooth, 2.0)
    across, along = _gradients(np.subtract(octave.smooth, band, out=band))
    # The structure tensor: the squared gradient, and that times the cosine and the sine of twice its angle.
    energy, axial, diagonal = octave.moments(across, along)
    energy += CONTRAST_FLOOR**2
    strength = np.square(across, out=band)
    cv2.accumulateSquare(along, strength)
    strength += CONTRAST_FLOOR**2
    np.sqrt(strength, out=strength)
    sparseness = log(sqrt(pi / 4 * energy) / octave.mean(strength))
    across /= strength
    along /= strength
    alignment = hypot(*octave.moments(across, along)[1:])
    return [energy, sparseness, alignment, abs(diagonal) / energy, axial / energy]


def _gradients(band: Pixels) -> tuple[Pixels, Pixels]:
    across, along = cv2.Scharr(band, cv2.CV_32F, 1, 0, scale=1 / 16), cv2.Scharr(band, cv2.CV_32F, 0, 1, scale=1 / 16)
    return np.asarray(across, np.float32), np.asarray(along, np.float32)


def _pattern_bins() -> np.ndarray:
    bits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.where(uniform, bits.sum(axis=1), 9)


_PATTERN_BINS = _pattern_bins()


def _binary_patterns(octave: _Octave) -> np.ndarray:
    """Shares of the ten rotation-invariant uniform patterns of eight neighbours."""
    height, width = octave.level.shape
    # With the rows end to end, each neighbour is one contiguous slice.
    padded, stride = cv2.copyMakeBorder(blur(octave.level, 0.6), 1, 1, 1, 1, cv2.BORDER_REPLICATE).ravel(), width + 2
    length = height * stride - 2
    threshold = padded[stride + 1 :][:length] + np.float32(CONTRAST_FLOOR / 10)  # Rounding noise makes no pattern.
    grid = np.zeros((height, stride), np.uint8)
    codes = grid.ravel()[:length]
    for row, column in _RING:
        codes += codes
        codes += (padded[row * stride + column :][:length] > threshold).view(np.uint8)
    counts = cv2.calcHist([grid[:, :width]], [0], octave.mask, [256], [0, 256]).ravel()
    return np.asarray(np.bincount(_PATTERN_BINS, counts, minlength=10) / octave.area)


TEXTURE = Descriptor("texture", 2, texture, at_ground_resolution=True)
