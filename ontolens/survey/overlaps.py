"""Which chips have pixels in common."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import Window

_WHOLE_PAGE = Window(0, 0, 2**40, 2**40)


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
