"""The form in which every descriptor takes an image."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float32]
Mask = NDArray[np.bool_]

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


@dataclass(frozen=True)
class Picture:
    """Intensities in [0, 1], as rows x columns (grey) or rows x columns x 3 (RGB).

    `valid` is None when every pixel holds data. Otherwise the other pixels hold the mean of the
    valid ones, so that whatever the file had there influences nothing.
    """

    pixels: Pixels
    valid: Mask | None = None

    @classmethod
    def masked(cls, pixels: Pixels, valid: Mask | None) -> "Picture":
        if valid is None or valid.all():
            return cls(pixels)
        filled = pixels.copy()
        filled[~valid] = pixels[valid].mean(axis=0, dtype=np.float64) if valid.any() else 0
        return cls(filled, valid)

    @property
    def grey(self) -> Pixels:
        return self.pixels if self.pixels.ndim == 2 else self.pixels @ LUMA

    @property
    def rgb(self) -> Pixels:
        return self.pixels if self.pixels.ndim == 3 else np.repeat(self.pixels[..., None], 3, axis=2)

    def intensity_range(self) -> tuple[float, float]:
        """The grey levels below and above which half a percent of the pixels lie."""
        step = max(1, min(self.pixels.shape[:2]) // 48)
        levels = np.sort(Picture(self.pixels[::step, ::step]).grey, axis=None)
        tail = len(levels) // 200
        return float(levels[tail]), float(levels[-1 - tail])

    def resized(self, width: int, height: int) -> "Picture":
        valid = None if self.valid is None else resize(self.valid.astype(np.float32), width, height) > 0.5
        return Picture(resize(self.pixels, width, height), valid)

    def scaled(self, factor: float) -> "Picture":
        height, width = (max(1, round(side * factor)) for side in self.pixels.shape[:2])
        return self if (height, width) == self.pixels.shape[:2] else self.resized(width, height)

    def within(self, longest_side: int) -> "Picture":
        """Shrunk if need be, so that no side is longer than `longest_side`."""
        return self.scaled(min(1.0, longest_side / max(self.pixels.shape[:2])))


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Average areas when shrinking, so that speckle does not alias, and interpolate when enlarging."""
    enlarging = width > pixels.shape[1] and height > pixels.shape[0]
    method = cv2.INTER_LINEAR if enlarging else cv2.INTER_AREA
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), dtype=np.float32)


def blur(pixels: Pixels, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma), dtype=np.float32)
