"""Splitting images for cross-validation."""

from collections.abc import Iterator

import numpy as np

from complexity.judgments import Indices, Mask

FOLDS = 5


def folds(groups: Indices, seed: int = 0) -> Iterator[Mask]:
    """The images that each fold holds out. A group is never split, so there may be fewer than five."""
    distinct, group = np.unique(groups, return_inverse=True)
    fold = np.random.default_rng(seed).permutation(len(distinct))[group] % FOLDS
    return (fold == each for each in range(min(FOLDS, len(distinct))))
