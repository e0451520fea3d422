"""Dynamic range compression: from sonar magnitudes to the intensities that people look at."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Scale = Literal["linear", "db", "display"]
SCALES: tuple[Scale, ...] = get_args(Scale)

RANGE_DB = 50.0
REFERENCE_PERCENTILE = 99.9  # So that hot pixels do not decide the level.


@dataclass(frozen=True)
class Levels:
    """How a source's values become intensities in [0, 1]. `reference` is the value shown as white.

    The reference belongs to a whole source, never to one chip, so that chips stay comparable.
    """

    scale: Scale
    reference: float

    @classmethod
    def of(cls, values: NDArray[np.float32], scale: Scale) -> "Levels":
        """The levels for a sample of a source's valid values."""
        top = float(np.percentile(values, REFERENCE_PERCENTILE)) if values.size else 1.0
        if scale == "display":
            return cls(scale, next((full for full in (1.0, 255.0) if top <= full), top))
        return cls(scale, top if scale == "db" or top > 0 else 1.0)

    def apply(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Map the 50 dB below the reference to [0, 1]; display values are only divided by it.

        >>> Levels("linear", 100.0).apply(np.float32([0, 10, 100])).tolist()  # doctest: +ELLIPSIS
        [0.0, 0.6..., 1.0]
        """
        if self.scale == "display":
            shown = values / self.reference
        elif self.scale == "db":
            shown = 1 + (values - self.reference) / RANGE_DB
        else:
            shown = 1 + 20 * np.log10(np.abs(values) / self.reference + 1e-12) / RANGE_DB
        return np.asarray(np.clip(shown, 0, 1), dtype=np.float32)

    def amplitudes(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Linear or decibel values as unclipped amplitudes, with 1 at the reference.

        >>> Levels("db", -10.0).amplitudes(np.float32([-10, 10])).round(3).tolist()
        [1.0, 10.0]
        """
        if self.scale == "db":  # The limit keeps a stray code for "no data" finite.
            return np.asarray(10 ** np.minimum((values - self.reference) / 20, 15), dtype=np.float32)
        return np.asarray(np.abs(values) / self.reference, dtype=np.float32)


def likely_scale(values: NDArray[np.float32]) -> Scale:
    """A suggestion to offer the user. Amplitudes have a long upper tail, which a logarithm removes."""
    if not values.size:
        return "display"
    low, median, high = np.percentile(values, [1, 50, 99])
    if low < 0:
        return "db"
    if high - median > 2 * (median - low):
        return "linear"
    return "display" if high <= 1 or 128 < high <= 255 else "db"
