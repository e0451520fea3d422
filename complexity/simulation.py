"""Simulated raters, for demonstrations and for checking methods against a known truth."""

import numpy as np

from complexity.judgments import POINTS_PER_LOGIT, Floats, Indices, Judgments
from complexity.pairs import PairRules, next_pair


def outcomes(lead: Floats, random: np.random.Generator, *, noise: Floats | float = 1, margin: float = 0) -> Indices:
    """Verdicts on pairs whose left image truly leads by `lead` Elo points.

    With `noise` 1 a rater errs as often as the Elo formula expects. A lead that seems under `margin` is "same".
    """
    seen = lead + noise * random.logistic(0, POINTS_PER_LOGIT, len(lead))
    return np.asarray(np.sign(seen) * (np.abs(seen) > margin), np.intp)


def random_judgments(truth: Floats, count: int, random: np.random.Generator, *, margin: float = 0) -> Judgments:
    """One rater's verdicts on pairs drawn with replacement, as in the sonar complexity paper."""
    left = random.integers(len(truth), size=count)
    right = (left + random.integers(1, len(truth), size=count)) % len(truth)
    verdicts = outcomes(truth[left] - truth[right], random, margin=margin)
    return Judgments(len(truth), left, right, verdicts, np.zeros(count, np.intp))


def drawn_judgments(truth: Floats, count: int, rules: PairRules, random: np.random.Generator) -> Judgments:
    """One rater's verdicts on the pairs that `next_pair` gives."""
    table, is_random = np.zeros((4, count), np.intp), np.zeros(count, np.bool_)
    for made in range(count):
        so_far = Judgments(len(truth), *table[:, :made])
        left, right, drawn = next_pair(so_far, is_random[:made], np.arange(len(truth)), 0, rules, random)
        table[:3, made] = left, right, outcomes(truth[[left]] - truth[[right]], random)[0]
        is_random[made] = drawn == "random"
    return Judgments(len(truth), *table)
