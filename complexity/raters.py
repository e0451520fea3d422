"""How far raters agree with one another, and with themselves.

Left, same and right are 1, 0 and -1, and each pair counts in both orientations. Every mean is then zero, so
Pearson's correlation is Σxy / sqrt(Σx² Σy²).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, triu

from complexity.judgments import Floats, Indices, Judgments

LEAST_CONSISTENCY = 0.5
LEAST_REPEATS = 10


class Correlations(NamedTuple):
    value: Floats
    """NaN where there is no pair, or one side never told two images apart."""
    pairs: Indices


def self_consistency(judgments: Judgments, rater_count: int) -> Correlations:
    """For each rater, between each verdict on a pair and that rater's next on the same pair."""
    order = np.lexsort((judgments.pairs(), judgments.rater))
    rater, pair, code = judgments.rater[order], judgments.pairs()[order], _codes(judgments)[order]
    is_repeat = (rater[1:] == rater[:-1]) & (pair[1:] == pair[:-1])
    return _by_rater(rater[1:][is_repeat], code[:-1][is_repeat], code[1:][is_repeat], rater_count)


def is_inconsistent(consistency: Correlations, least: float = LEAST_CONSISTENCY) -> Indices:
    """The raters who fall below `least` on enough repeats to tell."""
    return np.flatnonzero((consistency.value < least) & (consistency.pairs >= LEAST_REPEATS))


def agreement_with_rest(judgments: Judgments, rater_count: int) -> Correlations:
    """For each rater, with the mean verdict of the others who judged the same pair."""
    rater, pair, verdict = _verdicts(judgments)
    others, total = np.bincount(pair)[pair] - 1, np.bincount(pair, verdict)[pair]
    shared = others > 0
    return _by_rater(rater[shared], verdict[shared], (total - verdict)[shared] / others[shared], rater_count)


def agreement(judgments: Judgments, rater_count: int) -> tuple[Indices, Indices, Correlations]:
    """Each two raters who share a pair, and their correlation over the pairs they share."""
    rater, pair, verdict = _verdicts(judgments)
    seen, said, squared = (
        csr_array((each, (rater, pair)), (rater_count, len(pair))) for each in (np.ones(len(pair)), verdict, verdict**2)
    )
    shared = triu(seen @ seen.T, 1, "csr").sorted_indices().tocoo()
    first, second = (each.astype(np.intp) for each in shared.coords)
    if not len(first):
        return first, second, Correlations(np.empty(0), first)
    products, squares = (said @ said.T).sorted_indices(), (squared @ seen.T).sorted_indices()
    value = _pearson(products[first, second], squares[first, second], squares[second, first])
    return first, second, Correlations(value, shared.data.astype(np.intp))


def _codes(judgments: Judgments) -> Indices:
    return np.where(judgments.left < judgments.right, judgments.outcome, -judgments.outcome)


def _verdicts(judgments: Judgments) -> tuple[Indices, Indices, Floats]:
    """Each rater's mean code on each pair that the rater judged. The pairs are numbered anew."""
    pairs = np.unique(judgments.pairs(), return_inverse=True)[1]
    keys, key_of, counts = np.unique(judgments.rater * len(pairs) + pairs, return_inverse=True, return_counts=True)
    return keys // len(pairs), keys % len(pairs), np.bincount(key_of, _codes(judgments)) / counts


def _by_rater(rater: Indices, x: np.ndarray, y: np.ndarray, rater_count: int) -> Correlations:
    sums = (np.bincount(rater, product, rater_count) for product in (x * y, x * x, y * y))
    return Correlations(_pearson(*sums), np.bincount(rater, minlength=rater_count))


def _pearson(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> Floats:
    return np.asarray(np.divide(xy, np.sqrt(xx * yy), out=np.full(len(xy), np.nan), where=xx * yy > 1e-12))
