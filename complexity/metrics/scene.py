"""The form in which every metric takes an image, and the sizes that metrics work at."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from complexity.judgments import Mask

Pixels = NDArray[np.float32]

CHIP_METRES = 10.0  # An image of unknown pixel size is taken to be this long on its shorter side.


@dataclass(frozen=True)
class Scene:
    shown: Pixels
    """Grey levels in [0, 1], after dynamic range compression."""
    magnitude: Pixels
    """Non-negative values before compression, in any unit."""
    valid: Mask | None
    pixel_size: float
    """In metres."""
    colour: Pixels | None = None
    """`shown` as rows x columns x RGB, or None for a grey image."""

    @classmethod
    def of(
        cls,
        shown: Pixels,
        magnitude: Pixels | None = None,
        valid: Mask | None = None,
        pixel_size: float | None = None,
        colour: Pixels | None = None,
    ) -> Self:
        """Margins with no data are cut off, and other gaps take the nearest valid pixel, so that they make no edges."""
        magnitude = shown if magnitude is None else magnitude
        if valid is not None and valid.any():
            left, top, width, height = cv2.boundingRect(valid.astype(np.uint8))
            box = np.s_[top : top + height, left : left + width]
            shown, magnitude, valid = shown[box], magnitude[box], valid[box]
            colour = None if colour is None else colour[box]
            if valid.all():
                valid = None
            else:
                from scipy.ndimage import distance_transform_edt

                nearest = tuple(distance_transform_edt(~valid, return_distances=False, return_indices=True))
                shown, magnitude = shown[nearest], magnitude[nearest]
                colour = None if colour is None else colour[nearest]
        return cls(shown, magnitude, valid, pixel_size or CHIP_METRES / min(shown.shape), colour)

    @property
    def is_empty(self) -> bool:
        return self.valid is not None and not self.valid.any()

    @cached_property
    def bytes(self) -> NDArray[np.uint8]:
        """The shown image at 8 bits."""
        return np.asarray(cv2.convertScaleAbs(self.shown, alpha=255), np.uint8)

    def pixels_in(self, metres: float) -> float:
        return round(metres / self.pixel_size, 6)  # 0.3 / 0.1 is 3, and not just under.


def box_sums(values: np.ndarray, side: int) -> NDArray[np.float64]:
    """The sum in each square window that lies wholly inside."""
    return boxes_of(cv2.integral(values, sdepth=cv2.CV_64F), side)


def boxes_of(integral: np.ndarray, side: int) -> NDArray[np.float64]:
    strips = integral[side:] - integral[:-side]
    return np.asarray(strips[:, side:] - strips[:, :-side])


def mean_of(values: np.ndarray, counted: Mask | None) -> float | None:
    """None if nothing is counted."""
    if not values.size or (counted is not None and not counted.any()):
        return None
    return float(cv2.mean(values, None if counted is None else counted.view(np.uint8))[0])
