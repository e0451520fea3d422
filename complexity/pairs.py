"""Choosing what raters see: a spread-out sample of images, and the next pair among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from complexity.judgments import POINTS_PER_LOGIT, SAME, Floats, Indices, Judgments, Mask

Drawn = Literal["random", "chosen"]

MOST_CANDIDATES = 20_000
_FRESH_IN_MIND = 5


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


@dataclass(frozen=True)
class Standing:
    """The fit by which pairs are chosen. In a large study, one serves for many draws."""

    scores: Floats
    variances: Floats
    seen: Indices

    @classmethod
    def of(cls, judgments: Judgments) -> Self:
        from complexity.bradley_terry import TYPICAL_SPREAD, bradley_terry

        fit = bradley_terry(judgments, prior_spread=TYPICAL_SPREAD)
        return cls(fit.scores, fit.variances(exact=False), judgments.counts())

    def variances_after(self, seen: Indices) -> Floats:
        """Each judgment since the fit is taken to have been an even match."""
        return np.asarray(1 / (1 / self.variances + (seen - self.seen).clip(0) / (2 * POINTS_PER_LOGIT) ** 2))


def next_pair(
    judgments: Judgments,
    is_random: Mask,
    offered: Indices,
    rater: int,
    rules: PairRules,
    random: Generator,
    *,
    waiting: Sequence[Draw] = (),
    standing: Callable[[Judgments], Standing] = Standing.of,
) -> Draw:
    """Two `offered` images, on random sides. While new pairs remain, a rater meets an old one only as a repeat.

    `waiting` are the pairs that the rater holds and has yet to judge. They count as seen, and are not repeated.
    """
    is_offered = np.zeros(judgments.image_count, np.bool_)
    is_offered[offered] = True
    held = np.array([(left, right, SAME, rater) for left, right, _ in waiting], np.intp).reshape(-1, 4)
    shown = extended(judgments, held)
    is_random = np.append(is_random, np.array([each.drawn == "random" for each in waiting], np.bool_))
    own_rows = np.flatnonzero((shown.rater == rater) & is_offered[shown.left] & is_offered[shown.right])
    own = shown.where(own_rows)
    drawn: Drawn = "chosen" if rules.choice == "chosen" and random.random() >= rules.random_share else "random"
    if len(own) >= 10 and random.random() < rules.repeat_share and len(old := _out_of_mind(own, len(waiting))):
        earlier = own_rows[random.choice(old)]
        pair = [shown.left[earlier], shown.right[earlier]]
        drawn = "random" if is_random[earlier] else "chosen"
    elif drawn == "chosen":
        pair = _most_informative(standing(judgments), shown.counts(), own, offered, random)
    else:
        pair = _least_seen(shown.where(is_random).counts(), own, offered, random)
    left, right = random.permutation(pair)
    return Draw(int(left), int(right), drawn)


def extended(judgments: Judgments, rows: Indices) -> Judgments:
    """With further rows of left, right, outcome and rater."""
    columns = (judgments.left, judgments.right, judgments.outcome, judgments.rater)
    return Judgments(judgments.image_count, *map(np.append, columns, rows.T)) if len(rows) else judgments


def _out_of_mind(own: Judgments, waiting: int) -> Indices:
    """The judgments whose pair is not among the last that the rater was given."""
    pairs = own.pairs()
    return np.flatnonzero(~np.isin(pairs, pairs[-max(_FRESH_IN_MIND, waiting) :]))


def _least_seen(seen: Indices, own: Judgments, offered: Indices, random: Generator) -> list[int]:
    """Blind to every outcome, or the pairs would not be random."""
    need = random.random(len(offered)) - seen[offered]
    first = _first(need, own, offered)
    return [first, _partner(first, need, own, offered)]


def _most_informative(fit: Standing, seen: Indices, own: Judgments, offered: Indices, random: Generator) -> list[int]:
    """The least seen image, against the one from which a vote is expected to teach most.

    The gains are jittered, so that raters who ask at one moment get different pairs.
    """
    variance = fit.variances_after(seen)[offered] * random.uniform(0.8, 1.2, len(offered))
    first = _first(random.random(len(offered)) - seen[offered], own, offered)
    lead = (fit.scores[offered] - fit.scores[first]) / POINTS_PER_LOGIT
    gain = (variance + variance[offered == first]) / np.cosh(lead / 2) ** 2  # In proportion to p (1 - p) variance.
    return [first, _partner(first, gain, own, offered)]


def _first(merit: Floats, own: Judgments, offered: Indices) -> int:
    """The best of the images that the rater has yet to see with every other."""
    best = int(offered[merit.argmax()])
    if np.count_nonzero(_meetings(best, own)) < len(offered) - 1:
        return best
    distinct = own.where(np.unique(own.pairs(), return_index=True)[1])
    return _best(merit, distinct.counts()[offered] >= len(offered) - 1, offered)


def _partner(first: int, merit: Floats, own: Judgments, offered: Indices) -> int:
    meetings = _meetings(first, own)
    meetings[first] = len(own) + 1
    return _best(merit, meetings[offered], offered)


def _meetings(image: int, own: Judgments) -> Indices:
    met = np.concatenate([own.right[own.left == image], own.left[own.right == image]])
    return np.bincount(met, minlength=own.image_count)


def _best(merit: Floats, burden: Indices | Mask, offered: Indices) -> int:
    """By merit, among those of least burden."""
    return int(offered[np.where(burden == burden.min(), merit, -np.inf).argmax()])
