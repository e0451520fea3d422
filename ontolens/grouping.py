"""Which images must be held out together, so that no figure is scored on what it was fitted to."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csgraph

from complexity.judgments import Indices
from ontolens.measuring.computing import GLANCE, compute
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontology.terms import Term

_COPY_CORRELATION = 0.98
_COPY_DIFFERENCE = 2 / 255
_AT_ONCE = 1000


def by_content(reader: Reader, images: Sequence[ImageRecord]) -> list[ImageRecord]:
    """In an order that owes nothing to their names or to when they were added, which often carry the answer."""
    return sorted(images, key=lambda image: (_content(reader, image), image.name))


def _content(reader: Reader, image: ImageRecord) -> str:
    return image.picture_key if image.path else str(reader.made_from(image.id))


def group_numbers(
    reader: Reader, cache: Path, images: Sequence[ImageRecord], properties: Sequence[Term] = ()
) -> Indices:
    """Copies share a number, and so do images that share an asserted value of one of the properties."""
    ids = [image.id for image in images]
    annotations, vectors = reader.annotations(ids), reader.vectors_of(ids)
    marks: dict[object, int] = {}
    links = [
        (position, marks.setdefault(mark, position))
        for position, image in enumerate(images)
        for mark in (
            vectors[position][0],
            _content(reader, image),
            *((prop, value) for prop in properties for value in annotations[image.id].get(prop, ())),
        )
    ]
    links += _look_alikes(reader, cache, images)
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), (len(images),) * 2)
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.intp)


def _look_alikes(reader: Reader, cache: Path, images: Sequence[ImageRecord]) -> Iterator[tuple[int, int]]:
    """Copies that were resized or saved with loss: at 32 x 32 they have the same pattern and the same levels."""
    glances = compute(GLANCE, [image for image in images if image.path], reader.root, cache).values
    positions = [position for position, image in enumerate(images) if image.id in glances]
    if not positions:
        return
    levels = np.array([glances[images[position].id] for position in positions], np.float32)
    patterns = levels - levels.mean(axis=1, keepdims=True)
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True) + 1e-6
    for start in range(0, len(positions), _AT_ONCE):
        for row, alike in enumerate(patterns[start : start + _AT_ONCE] @ patterns.T > _COPY_CORRELATION, start):
            others = np.flatnonzero(alike[:row])
            is_copy = np.square(levels[others] - levels[row]).mean(axis=1) < _COPY_DIFFERENCE**2
            yield from ((positions[row], positions[other]) for other in others[is_copy])
