"""Which image each row of vectors belongs to."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ontolens.cache.generations import Base, NoRoomError, current, writing
from ontolens.storage.reader import Reader
from retrieval.candidates import Candidates

ImageIds = NDArray[np.int32]
"""By row, with 0 where a row holds no image."""


def load_image_ids(reader: Reader) -> ImageIds:
    def build(path: Path, base: Base | None) -> None:
        ids = caught_up(np.load(base.path), reader, reader.changed_since(base.revision)) if base else _all_ids(reader)
        with writing(path) as file:
            np.save(file, ids)

    with suppress(NoRoomError):
        return current("rows", reader, build, np.load)  # type: ignore[no-any-return]
    return _all_ids(reader)


def caught_up(earlier: ImageIds, reader: Reader, changed: list[int]) -> ImageIds:
    """Given the subjects that have changed since."""
    ids = np.zeros(reader.revision().row_count, np.int32)
    ids[: len(earlier)] = earlier
    ids[np.isin(ids, changed)] = 0
    rows, images = reader.rows_and_images(changed)
    ids[rows] = images
    return ids


def used_rows(ids: ImageIds) -> Candidates:
    return Candidates(np.packbits(np.pad(ids != 0, (0, -len(ids) % 64)), bitorder="little").view(np.uint64), len(ids))


def _all_ids(reader: Reader) -> ImageIds:
    ids = np.zeros(reader.revision().row_count, np.int32)
    rows, images = reader.rows_and_images(None)
    ids[rows] = images
    return ids
