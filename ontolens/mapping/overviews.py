"""A whole source as a small picture, made once and kept in the cache."""

import math
from typing import NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from ontolens.cache.kept_files import kept_file
from ontolens.cache.view import View
from ontolens.images.thumbnails import Thumbnails
from ontolens.mapping.sources import source_of, unchanged_source
from ontolens.storage.records import ImageRecord
from ontolens.survey.source import Source
from retrieval.picture import LUMA

MOST_PIXELS, LONGEST_SIDE = 3_000_000, 16_000  # A waterfall is long and narrow. A browser shows no longer side.


class Overview(NamedTuple):
    grey: NDArray[np.uint8]
    valid: NDArray[np.bool_]
    step: int
    """Source pixels to one of its own."""


def overview_step(source: Source) -> int:
    """As `Source.overview` derives it from the side."""
    return math.ceil(max(source.height, source.width) / _side(source))


def overview_png(view: View, chip: ImageRecord) -> bytes:
    """Stretched as thumbnails are, and transparent where there is no data."""

    def make() -> bytes:
        source = unchanged_source(view.reader.root, chip)
        return Thumbnails(view).encoded(source.overview(chip.levels, _side(source))[0])

    made_from = (chip.content_hash, chip.page, chip.levels, view.display_range, MOST_PIXELS, LONGEST_SIDE)
    return kept_file(view.cache / "overviews", made_from, make)


def overview(view: View, chip: ImageRecord) -> Overview:
    pixels = np.atleast_3d(imagecodecs.png_decode(overview_png(view, chip)))
    has_alpha = pixels.shape[2] in (2, 4)
    grey = pixels[..., 0] if pixels.shape[2] < 3 else (pixels[..., :3] @ LUMA).round().astype(np.uint8)
    valid = pixels[..., -1] > 0 if has_alpha else np.ones(grey.shape, np.bool_)
    return Overview(grey, valid, overview_step(source_of(view.reader.root, chip)))


def _side(source: Source) -> int:
    longest = max(source.height, source.width)
    return max(1, min(LONGEST_SIDE, int(longest * math.sqrt(MOST_PIXELS / (source.height * source.width)))))
