"""Gaussian process regression from image features to a number, with errors.

Features come in blocks, such as complexity cues and a descriptor's vector. The kernel has a linear and a radial
part for each block. Their weights and the noise maximise the marginal likelihood, so a block that says nothing of
the target fades out, and nothing needs tuning.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from complexity.judgments import Floats, Indices, Mask
from complexity.positive_definite import Inverse

Blocks = Sequence[NDArray[np.floating]]
"""Each with a row for every image."""

MOST_EXAMPLES = 2000  # Time grows with the cube of this.
AT_ONCE = 500  # Images to predict in one call, for which memory stays small.

_MOST_WEIGHED = 500  # Examples that settle the kernel's weights.
_NARROW = 200
_MOST_DEVIATIONS = 5
_TYPICAL_LOG_WEIGHT, _LOG_WEIGHT_SPREAD = -2.0, 3.0  # A weak prior, which matters only with few examples.
_UNFAMILIAR = 1.25


class Prediction(NamedTuple):
    value: Floats
    error: Floats
    """The standard error, including what the features cannot explain."""
    is_unfamiliar: Mask
    """Whether the image is unlike any example."""

    @classmethod
    def empty(cls, count: int) -> "Prediction":
        return cls(np.zeros(count), np.zeros(count), np.zeros(count, np.bool_))

    def fill(self, images: Indices | Mask, part: "Prediction") -> None:
        for whole, values in zip(self, part, strict=True):
            whole[images] = values


def rows(blocks: Blocks, chosen: Indices | Mask) -> Blocks:
    return [block[chosen] for block in blocks]


def evenly(count: int, most: int) -> Indices:
    """Up to `most` of range(count), evenly spaced."""
    return np.arange(min(count, most)) * count // min(count, most)


class _Block:
    """One block, scaled by the examples alone so that they lie about one unit from their mean."""

    def __init__(self, examples: NDArray[np.floating]) -> None:
        self._mean = examples.mean(axis=0, dtype=np.float64)
        deviation = examples.std(axis=0, dtype=np.float64)
        self._deviation = deviation + 1e-6 * (np.abs(self._mean) + deviation.mean()) + 1e-30
        self._turn: Floats | None = None
        self._radius = 1.0
        if examples.shape[1] <= _NARROW:
            # Hand-made features mostly repeat one another. Half whitening lets their differences count.
            standard = self._scaled(examples)
            variances, axes = np.linalg.eigh(standard.T @ standard / len(examples))
            self._turn = axes / (np.abs(variances) + 0.1) ** 0.25
        scaled = self._scaled(examples)
        self._radius = max(1.0, float(np.sqrt(np.square(scaled).sum(axis=1).mean())))
        self.examples = scaled / self._radius
        self._lengths = np.square(self.examples).sum(axis=1)

    def _scaled(self, features: NDArray[np.floating]) -> Floats:
        standard = np.clip((features - self._mean) / self._deviation, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return np.asarray((standard if self._turn is None else standard @ self._turn) / self._radius)

    def against_examples(self, features: NDArray[np.floating]) -> tuple[Floats, Floats, Floats]:
        """Products with the examples, squared distances to them, and squared lengths."""
        scaled = self._scaled(features)
        products, lengths = scaled @ self.examples.T, np.square(scaled).sum(axis=1)
        squared = -2 * products
        squared += lengths[:, None]
        squared += self._lengths
        return products, np.maximum(squared, 0, out=squared), lengths


class Examples:
    """The features of the images to learn from. Several targets may be fitted to them."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = [_Block(block) for block in blocks]
        self.kernels, _, distances = self.compare(blocks)
        distances[distances < 1e-9] = np.inf  # Neither an example nor its copy is its neighbour.
        nearest = distances.min(axis=1)
        self.reach = _UNFAMILIAR**2 * float(np.percentile(np.nan_to_num(nearest, posinf=1e-9), 99))
        """The squared distance to the nearest example, beyond which an image is unlike them all."""

    def compare(self, blocks: Blocks) -> tuple[Floats, Floats, Floats]:
        """Each kernel between images and examples, each between an image and itself, and squared distances."""
        shape = (len(blocks[0]), len(self.blocks[0].examples))
        between, own, distances = np.empty((2 * len(blocks), *shape)), [], np.zeros(shape)
        for position, (block, features) in enumerate(zip(self.blocks, blocks, strict=True)):
            between[2 * position], squared, lengths = block.against_examples(features)
            distances += squared
            squared *= -0.5
            np.exp(squared, out=between[2 * position + 1])
            own += [lengths, np.ones_like(lengths)]
        return between, np.array(own), distances


class Regression:
    """`doubt` is each target's own variance, where that is known; `spread` is then the true values' rough deviation."""

    def __init__(
        self, examples: Examples, target: Floats, doubt: Floats | None = None, spread: float | None = None
    ) -> None:
        self._examples = examples
        self._centre = float(np.average(target, weights=None if doubt is None else 1 / doubt))
        self._spread = spread or float(target.std()) or 1.0
        self._target = (target - self._centre) / self._spread
        self._doubt = np.zeros(len(target)) if doubt is None else doubt / self._spread**2
        weighed = evenly(len(target), _MOST_WEIGHED)
        kernels = examples.kernels.take(weighed, axis=1).take(weighed, axis=2)
        self._weights, self._noise = _best_weights(kernels, self._target[weighed], self._doubt[weighed])
        self._inverse = _inverted(examples.kernels, self._weights, self._noise + self._doubt)

    @cached_property
    def _pull(self) -> Floats:
        return self._inverse.times(self._target)

    def predict(self, blocks: Blocks) -> Prediction:
        between, own, distances = self._examples.compare(blocks)
        shared = np.tensordot(self._weights, between, 1) + 1
        variance = self._weights @ own + 1 - self._inverse.quadratic_forms(shared)
        return self._in_units(shared @ self._pull, variance, distances.min(axis=1) > self._examples.reach)

    def left_out(self) -> Prediction:
        """Each example, predicted from the others."""
        precision = self._inverse.diagonal()
        variance = 1 / precision - self._doubt - self._noise
        return self._in_units(self._target - self._pull / precision, variance, np.zeros(len(precision), np.bool_))

    def _in_units(self, mean: Floats, variance: Floats, is_unfamiliar: Mask) -> Prediction:
        error = np.sqrt(np.maximum(variance, 0) + self._noise)
        return Prediction(self._centre + self._spread * mean, self._spread * error, is_unfamiliar)


def _inverted(kernels: Floats, weights: Floats, noise: Floats) -> Inverse:
    """The inverse of the targets' covariance. The 1 leaves the mean free."""
    covariance = np.tensordot(weights, kernels, 1)
    covariance += 1
    covariance[np.diag_indices(len(noise))] += noise
    return Inverse(covariance)


def _best_weights(kernels: Floats, target: Floats, doubt: Floats) -> tuple[Floats, float]:
    def loss(logs: Floats) -> tuple[float, Floats]:
        weights, offsets = np.exp(logs), (logs - _TYPICAL_LOG_WEIGHT) / _LOG_WEIGHT_SPREAD
        inverse = _inverted(kernels, weights[:-1], weights[-1] + doubt)
        pull = inverse.times(target)
        surplus = inverse.whole() - np.outer(pull, pull)
        slope = weights * np.append(np.tensordot(kernels, surplus, 2), np.trace(surplus)) / 2
        misfit = float(target @ pull + offsets @ offsets) / 2 + inverse.half_log_determinant
        return misfit, slope + offsets / _LOG_WEIGHT_SPREAD

    start = np.full(len(kernels) + 1, _TYPICAL_LOG_WEIGHT)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-14, 6)] * len(start), options={"ftol": 1e-6})
    return np.exp(best.x[:-1]), float(np.exp(best.x[-1]))
