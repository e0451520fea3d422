"""From what a user searches with (a name, a path, a PIL image or a vector) to a query vector."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from complexity.dynamic_range import Levels
from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.files import StrPath, content_hash
from ontolens.names import Names
from ontolens.searching.hits import QueryImage
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord, is_survey_file
from retrieval.index import Floats

if TYPE_CHECKING:
    from PIL.Image import Image

    from ontolens.images.reading import Raster
    from retrieval.descriptors.base import Descriptor
    from retrieval.picture import Picture

ImageArgument: TypeAlias = "StrPath | Image"
_SHOWN_SIDE = 256  # Of the copy of an outside image that is kept for sheets.


class Query(NamedTuple):
    image: QueryImage
    vector: Floats
    row: int | None = None
    """Its row, if it is in the collection."""


def image_queries(view: View, images: Sequence[ImageArgument], pixel_size: float | None) -> list[Query]:
    return [
        stored_query(view, record) if (record := record_of(view, image)) else _outside_query(view, image, pixel_size)
        for image in images
    ]


def stored_query(view: View, record: ImageRecord) -> Query:
    return Query(QueryImage(record.name, record), view.reader.matrix([record.id])[0], view.reader.row_of(record.id))


def record_of(view: View, image: ImageArgument) -> ImageRecord | None:
    """None for an image from outside the collection."""
    if not isinstance(image, str | os.PathLike):
        return None
    text, names = os.fspath(image), Names(view.reader, view.reader.base if isinstance(image, str) else Path())
    return None if (file := names.file(text)) and not names.at(file) else names.image(text)


def outside_picture(image: ImageArgument, like: ImageRecord | None, root: Path) -> tuple[str, "Picture"]:
    """Its name, and its pixels at the levels of an image of the collection."""
    name, raster = read_outside(image)
    return name, raster.picture(levels_for(raster, like, root))


def _outside_query(view: View, image: ImageArgument, pixel_size: float | None) -> Query:
    """At the levels of the collection's latest image and, unless told, at the ground resolution."""
    from ontolens.images.describing import check_length, zoom_for

    reader, descriptor = view.reader, own_descriptor(view)
    zoom = zoom_for(descriptor, pixel_size, reader.setting("ground_resolution"))
    how = (descriptor, zoom, reader.last_image(), reader.root)
    if isinstance(image, str | os.PathLike):
        query = _described_file(os.fspath(image), content_hash(image), *how)
    else:
        query = _described(image, *how)
    check_length(descriptor, query.image.name, len(query.vector), view.dimension)
    return query


def _described(
    image: ImageArgument, descriptor: "Descriptor", zoom: float, like: ImageRecord | None, root: Path
) -> Query:
    from ontolens.images.describing import describe_picture

    name, picture = outside_picture(image, like, root)
    vector = describe_picture(descriptor, picture, zoom, name).astype(np.float64)
    return Query(QueryImage(name, picture=picture.within(_SHOWN_SIDE)), vector)


@lru_cache(maxsize=32)
def _described_file(
    path: str, _content: str, descriptor: "Descriptor", zoom: float, like: ImageRecord | None, root: Path
) -> Query:
    """One file is often searched with under filter after filter."""
    return _described(path, descriptor, zoom, like, root)


def own_descriptor(view: View) -> "Descriptor":
    """The one that makes an outside image comparable with the collection's."""
    from ontolens.images.describing import descriptor_named

    stored = view.reader.setting("descriptor")
    if stored["name"] == GIVEN_VECTORS:
        raise OntolensError("This collection holds its user's own vectors. Search it with a name or a vector.")
    descriptor = descriptor_named(stored["name"])
    if descriptor.version != stored["version"]:
        raise OntolensError(
            f"The {descriptor.name} descriptor has changed. Run `ontolens add` on the collection to update it."
        )
    return descriptor


def levels_for(raster: "Raster", like: ImageRecord | None, root: Path) -> Levels | None:
    """Beside a collection of deeper files, an 8-bit picture is a copy made for display."""
    from ontolens.images.loading import read_record

    if not (like and like.path and like.levels):
        return None
    is_copy = raster.values.itemsize == 1 and read_record(root, like).values.itemsize > 1
    return None if is_copy else like.levels


def read_outside(image: object) -> tuple[str, "Raster"]:
    from PIL.Image import Image

    from ontolens.images.reading import count_pages, raster_from_pillow, read_raster

    if isinstance(image, Image):
        return Path(getattr(image, "filename", "") or "image").name, raster_from_pillow(image)
    if not isinstance(image, str | os.PathLike):
        raise OntolensError(
            f"A query is a name, a path or a PIL image, not {type(image).__name__}. For a vector, use vector=."
        )
    if is_survey_file(os.fspath(image)):
        from ontolens.survey.opening import choose_layer, open_source

        source = open_source(Path(image), choose_layer(Path(image), None)[0])
        return os.fspath(image), source.read(source.whole)
    if (pages := count_pages(Path(image))) > 1:
        raise OntolensError(f"{image} has {pages} pages. Save the one to search with as a file of its own.")
    return os.fspath(image), read_raster(Path(image))
