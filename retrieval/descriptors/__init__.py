"""The descriptors, by name."""

from retrieval.descriptors.base import Descriptor
from retrieval.descriptors.deep import DEEP
from retrieval.descriptors.pixels import PIXELS
from retrieval.descriptors.shape import SHAPE
from retrieval.descriptors.texture import TEXTURE

DESCRIPTORS: dict[str, Descriptor] = {each.name: each for each in (PIXELS, TEXTURE, SHAPE, DEEP)}
