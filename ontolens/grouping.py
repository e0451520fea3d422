"""Which images must be held out together, so that no figure is scored on what it was fitted to."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csgraph

from complexity.judgments import Floats, Indices
from ontolens.labels import Labels, labels_of
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontology.terms import Term

_COPY_CORRELATION = 0.98
_COPY_DIFFERENCE = 2 / 255
_AT_ONCE = 1000


def group_numbers(
    reader: Reader, cache: Path, images: Sequence[ImageRecord], properties: Sequence[Term] = ()
) -> Indices:
    """As `exact_groups`, and copies that were resized or saved with loss share a number too."""
    ids = [image.id for image in images]
    shared = labels_of(reader, reader.lexicon(), properties, ids)
    return exact_groups(reader, images, reader.matrix(ids), shared, _look_alikes(reader, cache, images))


def exact_groups(
    reader: Reader,
    images: Sequence[ImageRecord],
    vectors: Iterable[Floats],
    shared: Labels,
    links: Iterable[tuple[int, int]] = (),
) -> Indices:
    """Images share a number if they have the same content, the same vector or a value in common."""
    marks: dict[object, int] = {}
    pairs = [
        (position, marks.setdefault(mark, position))
        for position, (image, vector, number) in enumerate(zip(images, vectors, shared.classes, strict=True))
        for mark in (
            hashlib.sha256((vector + 0.0).data).digest(),  # Adding zero makes -0.0 the same as 0.0.
            image.picture_key if image.path else position,
            *((place, value) for place, values in enumerate(shared.values[number]) for value in values),
        )
    ]
    pairs += links
    graph = coo_array((np.ones(len(pairs)), tuple(np.transpose(pairs))), (len(images),) * 2)
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.intp)


def _look_alikes(reader: Reader, cache: Path, images: Sequence[ImageRecord]) -> Iterator[tuple[int, int]]:
    """Copies that were resized or saved with loss: at 32 x 32 they have the same pattern and the same levels."""
    from ontolens.measuring.computing import GLANCE, compute  # Slow to import.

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
