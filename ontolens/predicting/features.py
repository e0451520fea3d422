"""What a prediction knows of each image: its looks alone, and never its annotations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from complexity.regression import Blocks
from ontolens.measuring.computing import CUES, compute
from ontolens.storage.image_queries import decode_vector
from ontolens.storage.reader import Reader
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord
from retrieval.descriptors import DESCRIPTORS


class Features:
    """Of every image whose file can be read."""

    def __init__(self, reader: Reader, cache: Path) -> None:
        self._reader = reader
        self.cache = cache
        descriptor = reader.setting("descriptor")["name"]
        images = reader.all_images()
        self._has_files = descriptor != GIVEN_VECTORS
        self._extra_blocks = DESCRIPTORS[descriptor].extra_blocks if descriptor in DESCRIPTORS else ()
        self._cues, self.faults = compute(CUES, images if self._has_files else [], reader.root, cache)
        self.images = {image.id: image for image in images if image.id in self._cues or not self._has_files}
        self.names = ["complexity cues", f"{descriptor} descriptor"] if self._has_files else ["your vectors"]
        self.names += [f"{descriptor} patch statistics"] * bool(self._extra_blocks)

    def of(self, images: Sequence[ImageRecord]) -> Blocks:
        stored, dimension = self._reader.vectors_of(image.id for image in images), self._reader.setting("dimension")
        blocks = [np.array([decode_vector(vector, dimension) for vector, _ in stored])]
        if self._has_files:
            blocks.append(np.array([self._cues[image.id] for image in images]))
        if self._extra_blocks:
            extras = np.array([np.frombuffer(data or b"", "<f2") for _, data in stored], np.float32)
            blocks += np.split(extras, np.cumsum(self._extra_blocks[:-1]), axis=1)
        return blocks
