"""Correlations that are None where they are undefined."""

import numpy as np

from complexity.judgments import Floats


def pearson(x: Floats, y: Floats) -> float | None:
    if len(x) < 3 or not (np.ptp(x) and np.ptp(y)):
        return None
    return float(np.corrcoef(x, y)[0, 1])


def spearman(x: Floats, y: Floats) -> float | None:
    return pearson(ranks(x), ranks(y))


def ranks(values: Floats) -> Floats:
    """From 1 for the lowest, with ties sharing their mean. scipy.stats would take half a second to import."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


def explained(truth: Floats, predicted: Floats) -> float | None:
    """R² of predictions as they stand, with no line fitted to them. It is negative if the mean does better."""
    return float(1 - np.mean((truth - predicted) ** 2) / truth.var()) if len(truth) and np.ptp(truth) else None
