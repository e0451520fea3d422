"""An image's likely class from its labelled neighbours, and how far to trust it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from retrieval.gallery import Gallery, blocks
from retrieval.index import Floats, Rows
from retrieval.learning import Projection

NEIGHBOURS = 5
STRANGE_SHARE = 0.02
_SORTED_WHOLE = 64  # Values, up to which sorting is quicker than selecting.


class Guesses(NamedTuple):
    classes: Rows
    margins: Floats
    """From 0, when the next class is as near, to 1."""
    margins_over_given: Floats
    """The same against the class that the image is said to have; 0 if that has no examples."""
    strangeness: Floats
    """The distance to the guessed class: the geometric mean of the learned and the plain one."""
    neighbours: Rows
    """The nearest examples of the guessed class, padded with -1."""

    @classmethod
    def joined(cls, parts: Iterable["Guesses"]) -> "Guesses":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def at(self, rows: Rows) -> "Guesses":
        return Guesses._make(each[rows] for each in self)


class Classifier:
    """The nearest class is the one whose five nearest examples are nearest on average, under `projection`."""

    def __init__(self, vectors: Floats, classes: Rows, examples: Rows, projection: Projection | None) -> None:
        self._vectors = vectors
        self._place = projection or (lambda unchanged: unchanged)
        self._known, member_of, self._sizes = np.unique(classes[examples], return_inverse=True, return_counts=True)
        # Each class's examples lie together, and so do the classes of one size, which are then handled as one array.
        order = np.lexsort((member_of, self._sizes[member_of]))
        self._examples, self._starts = examples[order], np.unique(member_of[order], return_index=True)[1]
        self._by_size = {size: np.flatnonzero(self._sizes == size) for size in np.unique(self._sizes).tolist()}
        self._gallery = Gallery(self._place(vectors[self._examples]))

    def guess(self, vectors: Floats, given: Rows) -> Guesses:
        parts = blocks(np.arange(len(vectors)), len(self._examples))
        return Guesses.joined(self._guess(vectors[rows], given[rows]) for rows in parts)

    def _guess(self, vectors: Floats, given: Rows) -> Guesses:
        squared, rows = self._gallery.squared_distances(self._place(vectors)), np.arange(len(vectors))
        to_class, reach = self._to_classes(squared)
        best = to_class.argmin(axis=1)
        own, next_best = to_class[rows, best], _smallest(to_class, 2)[:, -1]
        to_given = np.where(self._known == given[:, None], to_class, 0).max(axis=1)

        neighbours, plain = np.full((len(vectors), NEIGHBOURS), -1), np.empty(len(vectors))
        for row, guessed in enumerate(best):
            start = self._starts[guessed]
            near = start + np.flatnonzero(squared[row, start : start + self._sizes[guessed]] <= reach[row, guessed])
            found = self._examples[near[np.argsort(squared[row, near], kind="stable")[:NEIGHBOURS]]]
            neighbours[row, : len(found)] = found
            plain[row] = np.linalg.norm(self._vectors[found] - vectors[row], axis=1).mean()
        over_given = 1 - own / np.maximum(to_given, own)
        return Guesses(self._known[best], 1 - own / next_best, over_given, np.sqrt(own * plain), neighbours)

    def _to_classes(self, squared: Floats) -> tuple[Floats, Floats]:
        """Images x classes: the mean distance to the nearest examples, and the squared one to the last of those."""
        means, reach = np.empty((2, len(squared), len(self._known)))
        for size, alike in self._by_size.items():
            start = self._starts[alike[0]]
            nearest = _smallest(squared[:, start : start + size * len(alike)].reshape(-1, len(alike), size), NEIGHBOURS)
            means[:, alike], reach[:, alike] = np.sqrt(nearest).mean(axis=-1) + 1e-12, nearest[..., -1]
        return means, reach


def _smallest(values: Floats, count: int) -> Floats:
    """Up to `count` along the last axis, in order."""
    if values.shape[-1] > _SORTED_WHOLE:
        values = np.partition(values, count - 1)[..., :count]
    return np.sort(values)[..., :count]


@dataclass(frozen=True)
class Calibration:
    """From guesses on held-out examples."""

    intercept: float
    slope: float
    strangest: float

    @classmethod
    def of(cls, held_out: Guesses, is_right: NDArray[np.bool_]) -> "Calibration":
        """Platt's (1999) sigmoid of the margin. A tie between two classes is never given more than an even chance."""
        right, wrong = is_right.sum(), (~is_right).sum()
        targets = np.where(is_right, (right + 1) / (right + 2), 1 / (wrong + 2))

        def loss(line: Floats) -> tuple[float, Floats]:
            logits = line[0] + line[1] * held_out.margins
            errors = special.expit(logits) - targets
            return (np.logaddexp(0, logits) - targets * logits).sum(), np.array(
                [errors.sum(), errors @ held_out.margins]
            )

        intercept, slope = optimize.minimize(loss, [0, 1], jac=True, bounds=[(None, 0), (0, None)]).x
        return cls(intercept, slope, float(np.quantile(held_out.strangeness, 1 - STRANGE_SHARE, method="higher")))

    def confidence(self, margins: Floats) -> Floats:
        return np.asarray(special.expit(self.intercept + self.slope * margins))
