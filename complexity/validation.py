"""Cross-validation: every image is predicted by a model that saw nothing of it, nor of its group."""

from collections.abc import Callable, Iterator

import numpy as np

from complexity.estimation import estimate
from complexity.folds import folds
from complexity.judgments import Floats, Indices, Judgments, Mask
from complexity.regression import Blocks, Examples, Prediction, Regression, rows

_NO_PAIRS = np.empty((0, 2), np.intp)
_REPEATS = 5
_FEW = 500  # Images, up to which one split is too much a matter of luck.


def taught(held: Mask, neighbours: Indices) -> Mask:
    """The images to learn from. `neighbours` are pairs, of which neither may teach while the other is held out."""
    barred = held.copy()
    barred[neighbours[held[neighbours].any(axis=1)]] = True
    return ~barred


def held_out_values(blocks: Blocks, target: Floats, groups: Indices, neighbours: Indices = _NO_PAIRS) -> Prediction:
    """For a small set, the mean over several splits."""
    splits = range(_REPEATS if len(target) <= _FEW else 1)

    def fit(used: Mask) -> Regression:
        return Regression(Examples(rows(blocks, used)), target[used])

    values, errors, flags = zip(
        *(_held_out(blocks, folds(groups, seed), neighbours, fit) for seed in splits), strict=True
    )
    return Prediction(np.mean(values, axis=0), np.mean(errors, axis=0), np.mean(flags, axis=0) > 0.5)


def held_out_scores(
    blocks: Blocks, judgments: Judgments, groups: Indices, neighbours: Indices = _NO_PAIRS
) -> Prediction | None:
    """Every judgment of a held-out image is held out with it. None if that leaves too little to learn from."""

    def judged_among(used: Mask) -> Indices:
        images = np.flatnonzero(used)
        return images[judgments.among(images).counts() > 0]

    def fit(used: Mask) -> Regression:
        images = judged_among(used)
        return estimate(judgments.among(images), rows(blocks, images)).regression

    if not all(len(judged_among(taught(held, neighbours))) for held in folds(groups)):
        return None
    return _held_out(blocks, folds(groups), neighbours, fit)


def _held_out(
    blocks: Blocks, held_masks: Iterator[Mask], neighbours: Indices, fit: Callable[[Mask], Regression]
) -> Prediction:
    found = Prediction.empty(len(blocks[0]))
    for held in held_masks:
        found.fill(held, fit(taught(held, neighbours)).predict(rows(blocks, held)))
    return found


def share_foreseen(scores: Floats, judgments: Judgments) -> float | None:
    """The share of the judgments, ties aside, in which the image with the higher score won."""
    decided = judgments.where(judgments.outcome != 0)
    agreed = np.sign(scores[decided.left] - scores[decided.right]) * decided.outcome
    return float(agreed.mean() + 1) / 2 if len(decided) else None
