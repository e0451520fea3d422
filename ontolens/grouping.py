"""Which images must be held out together, so that no figure is scored on what it was fitted to."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csgraph

from complexity.judgments import Indices
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontology.terms import Term


def by_content(reader: Reader, images: Sequence[ImageRecord]) -> list[ImageRecord]:
    """In an order that owes nothing to their names or to when they were added, which often carry the answer."""
    return sorted(images, key=lambda image: (_content(reader, image), image.name))


def _content(reader: Reader, image: ImageRecord) -> str:
    return image.picture_key if image.path else str(reader.made_from(image.id))


def group_numbers(reader: Reader, images: Sequence[ImageRecord], properties: Sequence[Term] = ()) -> Indices:
    """Copies share a number, and so do images that share an asserted value of one of the properties."""
    annotations, vectors = (
        reader.annotations(image.id for image in images),
        reader.vectors_of(each.id for each in images),
    )
    marks: dict[object, int] = {}
    links = [
        (position, marks.setdefault(mark, position))
        for position, image in enumerate(images)
        for mark in (
            vectors[position][0],  # The same picture in another format has the same vector.
            _content(reader, image),
            *((prop, value) for prop in properties for value in annotations[image.id].get(prop, ())),
        )
    ]
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), (len(images),) * 2)
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.intp)
