"""Drawing images from more than can be worked on."""

import zlib

import numpy as np

from ontolens.storage.id_arrays import Ids
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord

_ORIGINS = "SELECT image, CAST(made_from AS BLOB) FROM vectors INDEXED BY vectors_by_origin ORDER BY image"


def drawn(reader: Reader, images: Ids, most: int) -> list[ImageRecord]:
    """Up to `most`, in the order given.

    Each image's lot is a hash of what its vector was made from. So the draw owes nothing to names or to the order of
    adding, spreads over the chips of every source, and changes little when a few images come or go.
    """
    if len(images) > most:
        every = np.fromiter(((image, zlib.crc32(origin)) for image, origin in reader.rows(_ORIGINS)), "i8,u4")
        lots = every["f1"][every["f0"].searchsorted(images)]
        images = images[np.sort(np.argpartition(lots, most - 1)[:most])]
    return reader.images_by_id(images.tolist())
