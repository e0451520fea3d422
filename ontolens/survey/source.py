"""A picture that is read window by window, since it may be far larger than memory."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from complexity.dynamic_range import Levels, Scale
from ontolens.images.reading import CUT_IT, Raster, check_size, decoding
from ontolens.storage.windows import Window
from ontolens.survey.georeference import Georeference
from retrieval.picture import Mask, Picture, resize

MAX_SOURCE_PIXELS = 50_000_000_000
PIXELS_AT_ONCE = 4_000_000
KEPT_WHOLE = 2  # How many pictures stay in memory, of each format that cannot be read in parts.

_SQUARE_WITHIN = 0.02
_SAMPLED_WINDOWS, _SAMPLED_VALUES = 200, 20_000


class Source(ABC):
    spacing: tuple[float, float] | None = None
    """Metres from one row to the next, and from one column to the next."""
    georeference: Georeference | None = None
    nadir: int | None = None
    """In a waterfall, the first column to starboard."""
    is_amplitude = False
    """Whether the values are known to be linear."""
    may_have_gaps = True
    notes: Sequence[str] = ()
    """What the user should know of how the file was read."""

    def __init__(self, path: Path, height: int, width: int) -> None:
        check_size(width, height, MAX_SOURCE_PIXELS)
        self.path, self.height, self.width = path, height, width
        self._lock = threading.Lock()

    @abstractmethod
    def _read(self, window: Window) -> Raster: ...

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def has_square_pixels(self) -> bool:
        return self.spacing is None or math.isclose(*self.spacing, rel_tol=_SQUARE_WITHIN)

    @property
    def pixel_size(self) -> float | None:
        """That of its chips, whose pixels are square."""
        if self.spacing is None:
            return None
        return float(f"{math.sqrt(math.prod(self.spacing)) if self.has_square_pixels else max(self.spacing):.4g}")

    @property
    def stretch(self) -> tuple[float, float]:
        """How many of its own rows, and of its columns, make one pixel of a chip."""
        if self.spacing is None or self.has_square_pixels:
            return 1, 1
        return max(self.spacing) / self.spacing[0], max(self.spacing) / self.spacing[1]

    def holds(self, window: Window) -> bool:
        return window.row + window.height <= self.height and window.column + window.width <= self.width

    def read(self, window: Window) -> Raster:
        with self._lock, decoding(self.path):
            if not self.holds(window):
                raise ValueError(f"it is too small to hold the chip {window.mark}")
            check_size(window.width, window.height, advice=CUT_IT)
            return self._read(window)

    def chip(self, window: Window) -> Raster:
        """With square pixels, and to be shown by its source's levels."""
        raster = self.read(window)
        if self.has_square_pixels:
            return Raster(raster.values, raster.valid, raster.name, is_chip=True)
        height, width = (max(1, round(side / factor)) for side, factor in zip(window[2:], self.stretch, strict=True))
        shares = resize(validity(raster).astype(np.float32), width, height)
        values = (resize(raster.reals, width, height).T / np.maximum(shares, 1e-6).T).T
        values = values.round().astype(raster.values.dtype) if raster.values.dtype.kind in "ui" else values
        return Raster(values, shares >= 0.5, raster.name, is_chip=True)

    def levels(self, windows: Sequence[Window], scale: Scale | None) -> Levels | None:
        """One rule for the whole source, from a bounded sample of these windows."""
        sample = []
        for window in windows[:: math.ceil(len(windows) / _SAMPLED_WINDOWS)]:
            raster = self.read(window)
            values = raster.values[validity(raster)].ravel()
            sample.append(values[:: 1 + values.size // _SAMPLED_VALUES].copy())
        everything = Raster(np.concatenate(sample)[None], None, str(self.path))
        return everything.levels_for_chips("linear" if self.is_amplitude else scale)

    def overview(self, levels: Levels | None, longest_side: int) -> tuple[Picture, int]:
        """The means over squares of pixels, and the side of those squares."""
        step = math.ceil(max(self.height, self.width) / longest_side)
        tiles = list(self._tiles(step))
        levels = levels or self.levels(tiles, None)
        sums = np.zeros((math.ceil(self.height / step), math.ceil(self.width / step), 5), np.float32)
        for tile in tiles:
            raster = self.read(tile)
            valid = validity(raster)
            shown = Raster(raster.values, raster.valid, raster.name, is_chip=True).picture(levels).pixels
            colours = _block_sums(np.atleast_3d(shown) * valid[..., None], step)
            part = sums[Window(tile.row // step, tile.column // step, *colours.shape[:2]).slices]
            part[..., :3], part[..., 3] = colours, _block_sums(valid, step)
            part[..., 4] = _block_sums(np.broadcast_to(True, valid.shape), step)
        means = np.asarray(sums[..., :3] / np.maximum(sums[..., 3:4], 1), np.float32)
        is_grey = (means == means[..., :1]).all()
        return Picture.masked(means[..., 0] if is_grey else means, 2 * sums[..., 3] >= sums[..., 4]), step

    def _tiles(self, step: int) -> Iterator[Window]:
        """They cover the source, and their sides are multiples of `step` except at its edges."""
        height = step * max(1, 256 // step)
        width = step * max(1, PIXELS_AT_ONCE // (height * step))
        for row in range(0, self.height, height):
            for column in range(0, self.width, width):
                yield Window(row, column, min(height, self.height - row), min(width, self.width - column))


def validity(raster: Raster) -> Mask:
    return np.ones(raster.values.shape[:2], np.bool_) if raster.valid is None else raster.valid


def _block_sums(values: np.ndarray, step: int) -> np.ndarray:
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], step), axis, np.float32)
    return values
