"""Which images must be held out together, so that no figure is scored on what it was fitted to."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from complexity.judgments import Floats, Indices, Mask
from ontolens.errors import counted
from ontolens.labels import Labels, labels_of
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontolens.survey.overlaps import across_bands, components, overlapping
from ontology.terms import Term
from retrieval.gallery import blocks

_COPY_CORRELATION = 0.98
_COPY_DIFFERENCE = 2 / 255

Links = list[tuple[int, int]]  # Pairs of positions.


def group_numbers(
    reader: Reader, cache: Path, images: Sequence[ImageRecord], properties: Sequence[Term] = ()
) -> tuple[Indices, Indices]:
    """Copies share a number. So do chips that overlap, and images that share an asserted value of a property.

    A large group of chips is cut into bands. Then the pairs that overlap across a cut come second.
    """
    ids, overlaps = [image.id for image in images], overlapping(images)
    shared, is_cut = labels_of(reader, reader.lexicon(), properties, ids), across_bands(images, overlaps)
    groups = linked(images, reader.matrix(ids), shared, look_alikes(reader, cache, images), overlaps[~is_cut], [])
    return groups, overlaps[is_cut]


def linked(
    images: Sequence[ImageRecord],
    vectors: Iterable[Floats],
    shared: Labels,
    copies: Links,
    overlaps: Indices,
    notes: list[str],
) -> Indices:
    """Each image's group. Images with the same content or the same vector are copies too. Adds to `notes`."""
    first: dict[object, int] = {}
    copies = copies + [
        (position, first.setdefault(mark, position))
        for position, (image, vector) in enumerate(zip(images, vectors, strict=True))
        # Adding zero makes -0.0 the same as 0.0.
        for mark in (hashlib.sha256((vector + 0.0).data).digest(), image.picture_key if image.path else position)
    ]
    if count := len({each for pair in copies if pair[0] != pair[1] for each in pair}):
        notes.append(f"{count:,} images are copies of each other, or as alike as copies, and are held out together.")
    if lacking := int(np.count_nonzero(~shared.is_complete)):
        notes.append(f"Grouping cannot link {counted(lacking, 'image')} with no value for {shared.heading}.")
    pairs = copies + [
        (position, first.setdefault((place, value), position))
        for position, number in enumerate(shared.classes.tolist())
        for place, values in enumerate(shared.values[number])
        for value in values
    ]
    groups = components(np.concatenate([np.array(pairs, np.intp).reshape(-1, 2), overlaps]), len(images))
    if len(chips := np.unique(overlaps)):
        notes.append(
            f"{len(chips):,} chips overlap others, and are held out with all that they join up with, in"
            f" {counted(len(np.unique(groups[chips])), 'group')}. Chips cut without --overlap are held out singly."
        )
    return groups


def look_alikes(reader: Reader, cache: Path, images: Sequence[ImageRecord]) -> Links:
    """Copies that were resized or saved with loss: at 32 x 32 they have the same pattern and the same levels."""
    if not (files := [image for image in images if image.path]):
        return []
    from ontolens.measuring.computing import GLANCE, compute  # Slow to import.

    glances = compute(GLANCE, files, reader.root, cache).values
    positions = np.flatnonzero([image.id in glances for image in images])
    levels = np.array([glances.pop(images[position].id) for position in positions.tolist()], np.float32).reshape(
        -1, 32 * 32
    )
    # Averaging brings no two images farther apart, so copies at 8 x 8 rule out nearly every pair.
    coarse = np.einsum("nrics->nrc", levels.reshape(-1, 8, 4, 8, 4)).reshape(-1, 64) / 16
    norms, links = np.vecdot(coarse, coarse), Links()
    for rows in blocks(np.arange(len(positions)), len(positions)):
        nearness = coarse[rows] @ coarse[: rows[-1]].T - norms[: rows[-1]] / 2
        is_near = nearness > (norms[rows, None] - 64 * _COPY_DIFFERENCE**2) / 2 - 1e-4
        for row, near in zip(rows.tolist(), is_near, strict=True):
            if near[:row].any():
                others = np.flatnonzero(near[:row])
                links += [
                    (positions[row], each) for each in positions[others[_are_copies(levels[row], levels[others])]]
                ]
    return links


def _are_copies(one: np.ndarray, others: np.ndarray) -> Mask:
    pattern, patterns = one - one.mean(), others - others.mean(axis=1, keepdims=True)
    sizes = (np.linalg.norm(pattern) + 1e-6) * (np.linalg.norm(patterns, axis=1) + 1e-6)
    is_level = np.square(others - one).mean(axis=1) < _COPY_DIFFERENCE**2
    return np.asarray(is_level & (patterns @ pattern > _COPY_CORRELATION * sizes))
