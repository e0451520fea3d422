"""Split-half reliability: how well the ranking would be repeated by as many judgments again."""

from dataclasses import dataclass
from math import exp, hypot, sqrt

import numpy as np

from complexity.bradley_terry import TYPICAL_SPREAD, bradley_terry
from complexity.correlation import pearson
from complexity.judgments import UNKNOWN, Judgments

ENOUGH = 0.9
LEAST_PER_IMAGE = 3  # Judgments, below which the halves are too thin for the figure to guide a study.

# Set by simulation, so that a forecast is right in the median, and its range about nine times in ten.
_GROWTH = 0.95  # The Spearman-Brown formula has 1, but Bradley-Terry scores firm up a little faster.
_DOUBT = 1.8  # From the noise in a reliability.
_MISFIT = 0.2  # From the formula, which fits some raters better than others.
_MOST_SPLITS = 20
_ENOUGH_IMAGES = 2000  # Summed over the splits: more images need fewer splits for the same precision.


def split_half_reliability(judgments: Judgments, seed: int = 0) -> float | None:
    """The mean correlation r between the scores from two random halves, raised to full length as 2r / (1 + r).

    A rater's repeats of a pair stay in one half, or that rater's memory would pass for reliability.
    """
    random, correlations = np.random.default_rng(seed), []
    rater = np.where(judgments.rater == UNKNOWN, -1 - np.arange(len(judgments)), judgments.rater)
    unit = np.unique(rater * judgments.image_count**2 + judgments.pairs(), return_inverse=True)[1]
    for _ in range(min(_MOST_SPLITS, 2 + _ENOUGH_IMAGES // judgments.image_count)):
        is_first = random.permutation(unit.max() + 1)[unit] % 2 == 0
        halves = (bradley_terry(judgments.where(half), prior_spread=TYPICAL_SPREAD) for half in (is_first, ~is_first))
        if (correlation := pearson(*(half.scores.round(3) for half in halves))) is not None:
            correlations.append(correlation)
    if not correlations:
        return None
    mean = max(0.0, float(np.mean(correlations)))
    return 2 * mean / (1 + mean)


@dataclass(frozen=True)
class Forecast:
    low: int
    likely: int
    high: int


def judgments_needed(reliability: float, judgments: int, images: int) -> Forecast | None:
    """How many in all would give a reliability of ENOUGH, by the Spearman-Brown formula.

    None while the reliability is too close to chance to extend.

    >>> judgments_needed(0.75, 1000, 100)
    Forecast(low=2078, likely=2840, high=3881)
    """
    strength = reliability * sqrt(images)
    if strength < _DOUBT:
        return None
    likely = judgments * (ENOUGH / (1 - ENOUGH) * (1 - reliability) / reliability) ** _GROWTH
    spread = hypot(_DOUBT / strength, _MISFIT)
    return Forecast(*(round(likely * exp(side * spread)) for side in (-1, 0, 1)))
