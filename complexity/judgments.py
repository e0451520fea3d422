"""Pairwise judgments, as arrays."""

from dataclasses import dataclass, replace
from math import log
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

LEFT, SAME, RIGHT = 1, 0, -1
OUTCOMES = {"left": LEFT, "same": SAME, "right": RIGHT}
WORDS = {outcome: word for word, outcome in OUTCOMES.items()}
UNKNOWN = -1
POINTS_PER_LOGIT = 400 / log(10)  # On the Elo scale, a lead of 400 points means odds of ten to one.


@dataclass(frozen=True)
class Judgments:
    """One entry for each judgment, in the order in which they were made. Images and raters are numbered from 0."""

    image_count: int
    left: Indices
    right: Indices
    outcome: Indices
    """LEFT, SAME or RIGHT."""
    rater: Indices
    """UNKNOWN where no one is named."""

    def __len__(self) -> int:
        return len(self.left)

    def where(self, chosen: Mask | Indices) -> Self:
        return replace(
            self,
            left=self.left[chosen],
            right=self.right[chosen],
            outcome=self.outcome[chosen],
            rater=self.rater[chosen],
        )

    def among(self, images: Indices) -> Self:
        """The judgments between these images, which are numbered anew in the order given."""
        number = np.full(self.image_count, -1)
        number[images] = np.arange(len(images))
        renumbered = replace(self, image_count=len(images), left=number[self.left], right=number[self.right])
        return renumbered.where((renumbered.left >= 0) & (renumbered.right >= 0))

    @property
    def left_share(self) -> Floats:
        """The left image's share of the point: 1, 0.5 or 0."""
        return (self.outcome + 1) / 2

    def counts(self) -> Indices:
        """How often each image was judged."""
        return np.bincount(np.concatenate([self.left, self.right]), minlength=self.image_count)

    def pairs(self) -> Indices:
        """A number for each judgment's pair, whichever way round it was shown."""
        return np.asarray(np.minimum(self.left, self.right) * self.image_count + np.maximum(self.left, self.right))

    def groups(self) -> list[Indices]:
        """The sets of judged images that comparisons link, largest first. Each has a scale of its own."""
        from scipy.sparse import coo_array, csgraph

        links = coo_array((np.ones(len(self)), (self.left, self.right)), (self.image_count,) * 2)
        labels = csgraph.connected_components(links, directed=False)[1]
        counts = self.counts()
        judged = np.flatnonzero(counts)
        judged = judged[np.argsort(labels[judged], kind="stable")]
        groups = np.split(judged, np.flatnonzero(np.diff(labels[judged])) + 1) if len(judged) else []
        return sorted(groups, key=lambda group: (-len(group), -counts[group].sum()))
