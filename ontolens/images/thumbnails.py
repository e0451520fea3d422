"""Small copies of images for display, made when first shown and kept in the cache."""

import hashlib
from contextlib import suppress

import numpy as np
from PIL import Image

from ontolens.cache.view import View
from ontolens.files import located, replacing
from ontolens.images.reading import UnreadableImageError, read_raster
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
        small = picture.scaled(SIDE / max(picture.pixels.shape[:2]))
        shown = np.clip((small.rgb - self._dark) / (self._light - self._dark), 0, 1)
        opacity = np.ones(shown.shape[:2]) if small.valid is None else small.valid
        return Image.fromarray((np.dstack([shown, opacity]) * 255).round().astype(np.uint8))

    def of_image(self, image: ImageRecord) -> Image.Image | None:
        """None if the image has no file, or the file cannot be read."""
        if image.path is None:
            return None
        made_from = repr((image.content_hash, image.page, image.levels, self._dark, self._light))
        path = self._folder / f"{hashlib.sha256(made_from.encode()).hexdigest()[:32]}.png"
        with suppress(OSError, SyntaxError), Image.open(path) as kept:
            return kept.copy()
        try:
            thumbnail = self.of_picture(
                read_raster(located(self._root, image.path), image.page or 0).picture(image.levels)
            )
        except UnreadableImageError:
            return None
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            thumbnail.save(file, "PNG", compress_level=1)
        return thumbnail


def png(view: View, image: object, side: int) -> bytes:
    import io

    from ontolens.names import Names
    from ontolens.searching.queries import read_outside

    thumbnails, out = Thumbnails(view), io.BytesIO()
    if isinstance(image, str):
        shown = thumbnails.of_image(Names(view.reader, view.reader.base).image(image))
    else:
        shown = thumbnails.of_picture(read_outside(image)[1].picture(None))
    assert shown
    shown.save(out, "PNG")
    return out.getvalue()
