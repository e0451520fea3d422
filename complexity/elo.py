"""Elo ratings, averaged over shuffles of the judgments (Reinhardt, Gerg, Brown and Park).

The left image's expected share of the point is W = 1 / (1 + 10^(-(R_left - R_right) / 400)). It gains
K (outcome - W), and the right image loses as much. All shuffles are played side by side, a judgment at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from complexity.judgments import POINTS_PER_LOGIT, Floats, Indices, Judgments

_STEPS_AT_ONCE = 16  # So that a block of steps stays in the processor's cache.
_MOST_DEALT = 200_000


@dataclass(frozen=True)
class EloSettings:
    k: float = 32
    start: float = 1000
    shuffles: int = 1000
    """With 0, the judgments are played once, in the order given."""
    seed: int = 0

    def __str__(self) -> str:
        order = (
            f"the mean of {self.shuffles:,} shuffles with seed {self.seed}" if self.shuffles else "in the order given"
        )
        return f"Elo from {self.start:g} with K = {self.k:g}, {order}"


@dataclass(frozen=True)
class Elo:
    """`low` and `high` hold 95% of the shuffles' ratings. They show sensitivity to order, not sampling error."""

    mean: Floats
    low: Floats
    high: Floats
    settings: EloSettings


def elo(judgments: Judgments, settings: EloSettings) -> Elo:
    """Each image's rating.

    >>> one_win = Judgments(2, *np.array([[0], [1], [1], [0]]))
    >>> elo(one_win, EloSettings()).mean.round(9).tolist()
    [1016.0, 984.0]
    """
    if settings.shuffles and len(judgments):
        blocks: Iterable[Indices] = shuffled(judgments, settings)
    else:
        blocks = [np.arange(len(judgments))[:, None]] if len(judgments) else []
    ratings = settings.start + _play(judgments, blocks, max(1, settings.shuffles), settings.k)
    mean = ratings.mean(axis=1)
    low, high = np.percentile(ratings, [2.5, 97.5], axis=1, overwrite_input=True)
    return Elo(mean, low, high, settings)


def shuffled(judgments: Judgments, settings: EloSettings) -> Iterator[Indices]:
    """Blocks of steps x shuffles, in which each column is a uniformly random order of the judgments.

    Dealing every order would take more time than playing it, and too much memory. So orders share dealt decks, and
    each walks through its deck from a place and with a stride of its own.

    Elo remembers only its last judgments. Where there are many more, one order is played from several evenly spaced
    starts, so that all judgments come last equally often. That takes about a third off the mean's noise.
    """
    count, random = len(judgments), np.random.default_rng(settings.seed)
    remembered = 2 * POINTS_PER_LOGIT * judgments.image_count / settings.k
    starts = max(1, min(round(count / remembered), settings.shuffles // 10))
    order, start = np.divmod(np.arange(settings.shuffles), starts)
    order_count = int(order[-1]) + 1
    deck_count = min(order_count, max(1, _MOST_DEALT // count))
    decks = random.permuted(np.tile(np.arange(count), (deck_count, 1)), axis=1)
    decks = np.tile(decks, 2).ravel()  # Twice over, so that a block need not wrap round.
    strides = random.choice(np.flatnonzero(np.gcd(np.arange(count), count) == 1), order_count)[order]
    ahead = np.arange(_STEPS_AT_ONCE)[:, None] * strides % count + order % deck_count * 2 * count
    places = (random.integers(count, size=order_count)[order] + start * count // starts * strides) % count
    for done in range(0, count, _STEPS_AT_ONCE):
        yield decks.take(ahead[: count - done] + places)
        places = (places + _STEPS_AT_ONCE * strides) % count


def _play(judgments: Judgments, blocks: Iterable[Indices], shuffles: int, k: float) -> Floats:
    """Points gained, as images x shuffles. In logits, W is 1 / (1 + exp(-lead))."""
    ratings, columns = np.zeros(judgments.image_count * shuffles), np.arange(shuffles)
    left_rows, right_rows = judgments.left * shuffles, judgments.right * shuffles
    step = k / POINTS_PER_LOGIT
    earned = step * judgments.left_share
    with np.errstate(over="ignore"):  # Endless odds give a W of 0, as they should.
        for block in blocks:
            lefts, rights = left_rows.take(block), right_rows.take(block)
            lefts += columns
            rights += columns
            for left, right, gain in zip(lefts, rights, earned.take(block), strict=True):
                of_left, of_right = ratings[left], ratings[right]
                gain -= step / (1 + np.exp(of_right - of_left))
                ratings[left] = of_left + gain
                ratings[right] = of_right - gain
    ratings *= POINTS_PER_LOGIT
    return ratings.reshape(-1, shuffles)
