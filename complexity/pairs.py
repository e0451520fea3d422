"""Choosing what raters see: a spread-out sample of images, and the next pair among them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from complexity.judgments import POINTS_PER_LOGIT, Floats, Indices, Judgments, Mask

Drawn = Literal["random", "chosen"]

MOST_CANDIDATES = 20_000


@dataclass(frozen=True)
class PairRules:
    choice: Drawn = "random"
    random_share: float = 0.3
    """Of new pairs, when the rest are chosen. Only these feed Elo and the reliability."""
    repeat_share: float = 0.05
    """Of all pairs: those that the rater has judged before, for self-consistency."""


class Draw(NamedTuple):
    left: int
    right: int
    drawn: Drawn
    """A repeat is drawn as its original was."""


def spread_out(vectors: NDArray[np.float32], count: int, seed: int) -> Indices:
    """Rows that cover the rest, by k-means++ seeding: rare kinds are in, without the outliers taking over."""
    from sklearn.cluster import kmeans_plusplus

    distinct = np.unique(vectors, axis=0, return_index=True)[1]  # In an order that owes nothing to the rows'.
    if count >= len(distinct):
        return distinct
    centred = (vectors[distinct] - vectors.mean(axis=0)).astype(np.float32)
    return np.asarray(distinct[kmeans_plusplus(centred, count, random_state=seed % 2**32)[1]])


def next_pair(
    judgments: Judgments, is_random: Mask, offered: Indices, rater: int, rules: PairRules, random: Generator
) -> Draw:
    """Two `offered` images, on random sides. While new pairs remain, a rater meets an old one only as a repeat."""
    is_own = (judgments.rater == rater) & np.isin(judgments.left, offered) & np.isin(judgments.right, offered)
    own = judgments.where(is_own)
    drawn: Drawn = "chosen" if rules.choice == "chosen" and random.random() >= rules.random_share else "random"
    if len(own) >= 10 and random.random() < rules.repeat_share:
        earlier = random.choice(np.flatnonzero(is_own)[:-5])  # Not one that is fresh in mind.
        pair = [judgments.left[earlier], judgments.right[earlier]]
        drawn = "random" if is_random[earlier] else "chosen"
    elif drawn == "chosen":
        pair = _most_informative(judgments, own, offered, random)
    else:
        pair = _least_seen(judgments.where(is_random), own, offered, random)
    left, right = random.permutation(pair)
    return Draw(int(left), int(right), drawn)


def _least_seen(judgments: Judgments, own: Judgments, offered: Indices, random: Generator) -> list[int]:
    """Blind to every outcome, or the pairs would not be random."""
    need = random.random(len(offered)) - judgments.counts()[offered]
    first = _first(need, own, offered)
    return [first, _partner(first, need, own, offered)]


def _most_informative(judgments: Judgments, own: Judgments, offered: Indices, random: Generator) -> list[int]:
    """The least seen image, against the one from which a vote is expected to teach most.

    The gains are jittered, so that raters who ask at one moment get different pairs.
    """
    from complexity.bradley_terry import TYPICAL_SPREAD, bradley_terry

    fit = bradley_terry(judgments, prior_spread=TYPICAL_SPREAD)
    variance = fit.variances(exact=False)[offered] * random.uniform(0.8, 1.2, len(offered))
    seen = judgments.counts()[offered]
    first = _first(random.random(len(offered)) - seen, own, offered)
    lead = (fit.scores[offered] - fit.scores[first]) / POINTS_PER_LOGIT
    gain = (variance + variance[offered == first]) / np.cosh(lead / 2) ** 2  # In proportion to p (1 - p) variance.
    return [first, _partner(first, gain, own, offered)]


def _first(merit: Floats, own: Judgments, offered: Indices) -> int:
    distinct = own.where(np.unique(own.pairs(), return_index=True)[1])
    is_spent = distinct.counts()[offered] >= len(offered) - 1
    return int(offered[np.lexsort((-merit, is_spent))[0]])


def _partner(first: int, merit: Floats, own: Judgments, offered: Indices) -> int:
    met = np.concatenate([own.right[own.left == first], own.left[own.right == first]])
    meetings = np.bincount(met, minlength=own.image_count)[offered]
    return int(offered[np.lexsort((-merit, meetings, offered == first))[0]])
