"""Complexity from judgments and image features together: Bradley-Terry with a regression as its prior.

The two take turns, as in expectation propagation. The judgments turn each image's prior into a posterior. What
they added is that image's evidence, and the regression, fitted to all other images' evidence, gives its next prior.
So no vote counts twice.
"""

from typing import NamedTuple

import numpy as np

from complexity.bradley_terry import TYPICAL_SPREAD, bradley_terry
from complexity.judgments import Judgments
from complexity.regression import AT_ONCE, MOST_EXAMPLES, Blocks, Examples, Prediction, Regression, evenly, rows

_MOST_ROUNDS = 25
_SETTLED = 0.01  # Of the typical error: a round that moves the scores less is the last.
_LEAST_EVIDENCE = 1e-8  # In 1 / points²: as good as none.


class Estimate(NamedTuple):
    judged: Prediction
    """In points from about zero."""
    regression: Regression
    """Predicts images that no one judged, on the same scale."""


def estimate(judgments: Judgments, blocks: Blocks) -> Estimate:
    """Every image has features, and at least one judgment."""
    count = judgments.image_count
    taught = evenly(count, MOST_EXAMPLES)
    examples, others = Examples(rows(blocks, taught)), np.setdiff1d(np.arange(count), taught)
    prior = Prediction.empty(count)
    prior.error[:] = TYPICAL_SPREAD
    first = bradley_terry(judgments, prior.value, prior.error)
    fit = bradley_terry(judgments, prior.value, prior.error, first.variances())
    variance = fit.variances()
    for _ in range(_MOST_ROUNDS):
        doubt = 1 / np.maximum(1 / variance - prior.error**-2, _LEAST_EVIDENCE)
        evidence = fit.scores + (fit.scores - prior.value) * doubt / prior.error**2
        regression = Regression(examples, evidence[taught], doubt[taught], TYPICAL_SPREAD)
        prior.fill(taught, regression.left_out())
        for start in range(0, len(others), AT_ONCE):
            some = others[start : start + AT_ONCE]
            prior.fill(some, regression.predict(rows(blocks, some)))
        before, fit = fit.scores, bradley_terry(judgments, prior.value, prior.error, variance)
        variance = fit.variances()
        if np.var(fit.scores - before) < _SETTLED**2 * variance.mean():
            break
    return Estimate(Prediction(fit.scores, np.sqrt(variance), np.zeros(count, np.bool_)), regression)
