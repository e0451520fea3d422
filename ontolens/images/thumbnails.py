"""Copies of images for display. The small ones are made when first shown, and kept in the cache."""

import io
import numbers
from contextlib import suppress

import imagecodecs
import numpy as np
from PIL import Image

from ontolens.cache.kept_files import kept_file
from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.files import StrPath
from ontolens.images.loading import read_record
from ontolens.images.reading import UnreadableImageError
from ontolens.searching.queries import outside_picture, record_of
from ontolens.storage.records import ImageRecord
from retrieval.picture import Picture

SIDE = 256


class Thumbnails:
    """All are stretched by one rule, so that dark chips show and yet stay comparable."""

    def __init__(self, view: View) -> None:
        self._root = view.reader.root
        self._folder = view.cache / "thumbnails"
        self._dark, self._light = view.display_range

    def of_picture(self, picture: Picture) -> Image.Image:
        return _opened(self.encoded(_small(picture)))

    def of_image(self, image: ImageRecord) -> Image.Image | None:
        """None if the image has no file, or the file cannot be read."""
        with suppress(UnreadableImageError):
            return _opened(self.kept(image))
        return None

    def kept(self, image: ImageRecord) -> bytes:
        made_from = (image.picture_key, self._dark, self._light)
        return kept_file(self._folder, made_from, lambda: self.encoded(_small(self.whole(image))))

    def whole(self, image: ImageRecord) -> Picture:
        if image.path is None:
            raise UnreadableImageError(f"{image.name} is a vector, and has no image file.")
        return read_record(self._root, image).picture(image.levels)

    def encoded(self, picture: Picture) -> bytes:
        shown = np.clip((picture.pixels - self._dark) / (self._light - self._dark), 0, 1)
        shown = shown if picture.valid is None else np.dstack([shown, picture.valid])
        return bytes(imagecodecs.png_encode((shown * 255).round().astype(np.uint8), level=1))


def _small(picture: Picture) -> Picture:
    return picture.scaled(SIDE / max(picture.pixels.shape[:2]))


def _opened(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data)).convert("RGBA")


def png(view: View, image: StrPath, side: int) -> bytes:
    if not isinstance(side, numbers.Integral) or side < 1:
        raise OntolensError(f"side must be a whole number of 1 or more, not {side!r}.")
    thumbnails, record = Thumbnails(view), record_of(view, image)
    if record and side == SIDE:
        return thumbnails.kept(record)
    picture = (
        thumbnails.whole(record) if record else outside_picture(image, view.reader.last_image(), view.reader.root)[1]
    )
    return thumbnails.encoded(picture.within(side))
