"""The flattened image, as in the haptoral bar study."""

import numpy as np

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.picture import Picture

SIDE = 32
COLOUR_SIDE = 8


def pixels(picture: Picture) -> Vectors:
    """The image at 32 x 32 grey levels, then its two colour differences at 8 x 8.

    The distance between two grey images is the root mean square difference of their small copies.
    """
    small = picture.resized(SIDE, SIDE)
    coarse = small.resized(COLOUR_SIDE, COLOUR_SIDE)
    colour = coarse.rgb[..., [0, 2]] - coarse.grey[..., None]
    return np.concatenate([small.grey.ravel() / SIDE, colour.ravel() / COLOUR_SIDE], dtype=np.float32)


PIXELS = Descriptor("pixels", 1, pixels)
