"""Which chips have pixels in common."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import Window

_WHOLE_PAGE = Window(0, 0, 2**40, 2**40)
_BANDS = 5


def overlapping(images: Sequence[ImageRecord]) -> NDArray[np.intp]:
    """Pairs of positions. Copies of a file count as one source, and a whole page overlaps all its chips."""
    cut = {(image.content_hash, image.page) for image in images if image.chip}
    sources, pairs = defaultdict(list), [np.empty((0, 2), np.intp)]
    for position, image in enumerate(images if cut else ()):
        if (image.content_hash, image.page) in cut:
            sources[image.content_hash, image.page].append(position)
    for positions in map(np.array, sources.values()):
        windows = np.array([images[position].window or _WHOLE_PAGE for position in positions])
        pairs += [positions[each] for each in _pairs(windows)]
    return np.concatenate(pairs)


def _large_groups(images: Sequence[ImageRecord], pairs: NDArray[np.intp]) -> list[list[int]]:
    """The positions, in reading order, of each group of joined chips that is too large to be held out whole."""
    if not len(pairs):
        return []
    groups = components(pairs, len(images))
    large = np.flatnonzero(np.bincount(groups) > max(_BANDS, len(images) / 20))
    return [sorted(np.flatnonzero(groups == each), key=lambda n: images[n].window or _WHOLE_PAGE) for each in large]


def components(pairs: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    from scipy.sparse import coo_array, csgraph  # Slow to import.

    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (count, count))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.intp)


def thinned(images: list[ImageRecord], notes: list[str]) -> list[ImageRecord]:
    """Of each large group, only chips with no pixels in common. Adds to `notes`."""
    pairs, later, dropped = overlapping(images), defaultdict(list), set[int]()
    place = {position: number for number, position in enumerate(chain(*_large_groups(images, pairs)))}
    for pair in pairs.tolist():
        if pair[0] in place:
            first, second = sorted(pair, key=place.__getitem__)
            later[first].append(second)
    for position in place:
        dropped.update(() if position in dropped else later[position])
    if dropped:
        notes.append(
            f"Of {len(place):,} overlapping chips, only {len(place) - len(dropped):,} that lie apart are used."
        )
    return [image for position, image in enumerate(images) if position not in dropped]


def across_bands(images: Sequence[ImageRecord], pairs: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which pairs to part, to cut each large group into bands across its longer side."""
    bands = np.zeros(len(images), np.intp)
    for members in _large_groups(images, pairs):
        corners = np.array([images[each].window or _WHOLE_PAGE for each in members])[:, :2]
        along = corners[:, np.ptp(corners, axis=0).argmax()]
        bands[members] = np.sort(along).searchsorted(along) * _BANDS // len(members)
    return np.asarray(bands[pairs[:, 0]] != bands[pairs[:, 1]])


def _pairs(windows: np.ndarray) -> list[NDArray[np.intp]]:
    """Two windows overlap if their centres are nearer, both ways, than half their sides together."""
    from scipy.spatial import KDTree  # Slow to import.

    centres, found = windows[:, :2] + windows[:, 2:] / 2, []
    sizes, size_of = np.unique(windows[:, 2:], axis=0, return_inverse=True)
    for one, other in zip(*np.triu_indices(len(sizes)), strict=True):
        reach = (sizes[one] + sizes[other]) / 2 - 0.25
        some, others = np.flatnonzero(size_of == one), np.flatnonzero(size_of == other)
        tree = KDTree(centres[some] / reach)
        if one == other:
            found.append(some[tree.query_pairs(1, np.inf, output_type="ndarray")])
        else:
            near = tree.sparse_distance_matrix(KDTree(centres[others] / reach), 1, np.inf, output_type="ndarray")
            found.append(np.c_[some[near["i"]], others[near["j"]]])
    return found
