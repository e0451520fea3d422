"""An image's likely class from its labelled neighbours, and how far to trust it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from retrieval.gallery import Gallery, blocks
from retrieval.index import Floats, Rows
from retrieval.learning import Projection

NEIGHBOURS = 5
STRANGE_SHARE = 0.02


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
        return self._make(each[rows] for each in self)


class Classifier:
    """The nearest class is the one whose five nearest examples are nearest on average, under `projection`."""

    def __init__(self, vectors: Floats, classes: Rows, examples: Rows, projection: Projection | None) -> None:
        self._vectors = vectors
        self._place = projection or (lambda unchanged: unchanged)
        self._examples = examples[np.argsort(classes[examples], kind="stable")]
        self._gallery = Gallery(self._place(vectors[self._examples]))
        self._known, starts = np.unique(classes[self._examples], return_index=True)
        self._members = [slice(*ends) for ends in pairwise([*starts.tolist(), len(examples)])]

    def guess(self, vectors: Floats, given: Rows) -> Guesses:
        parts = blocks(np.arange(len(vectors)), len(self._examples))
        return Guesses.joined(self._guess(vectors[rows], given[rows]) for rows in parts)

    def _guess(self, vectors: Floats, given: Rows) -> Guesses:
        squared, rows = self._gallery.squared_distances(self._place(vectors)), np.arange(len(vectors))
        nearest = [_smallest(squared[:, members]) for members in self._members]
        to_class = np.column_stack([np.sqrt(each).mean(axis=1) for each in nearest]) + 1e-12
        best = to_class.argmin(axis=1)
        own, next_best = to_class[rows, best], np.sort(to_class, axis=1)[:, min(1, len(self._known) - 1)]
        to_given = np.where(self._known == given[:, None], to_class, 0).max(axis=1)

        neighbours, plain = np.full((len(vectors), NEIGHBOURS), -1), np.empty(len(vectors))
        for row, guessed in enumerate(best):
            members = self._members[guessed]
            near = members.start + np.flatnonzero(squared[row, members] <= nearest[guessed][row, -1])
            found = self._examples[near[np.argsort(squared[row, near], kind="stable")[:NEIGHBOURS]]]
            neighbours[row, : len(found)] = found
            plain[row] = np.linalg.norm(self._vectors[found] - vectors[row], axis=1).mean()
        over_given = 1 - own / np.maximum(to_given, own)
        return Guesses(self._known[best], 1 - own / next_best, over_given, np.sqrt(own * plain), neighbours)


def _smallest(squared: Floats) -> Floats:
    """The first NEIGHBOURS of each row, in order."""
    count = min(NEIGHBOURS, squared.shape[1])
    return np.sort(np.partition(squared, count - 1, axis=1)[:, :count], axis=1)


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
